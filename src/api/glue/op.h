/* op.h - calling the program's reduction functions. */
#pragma once

#include "abi.h"
#include "datatype/op.h"

struct op_callback op_callback_of(MPI_User_function *function);
struct op_callback op_large_callback_of(MPI_User_function_c *function);
