/* attributes.h - what attributes need of an ABI: calling the program back, and the predefined values. */
#pragma once

#include "api/binding/arguments.h"
#include "mpi/attribute/attribute.h"
#include "mpi/attribute/keyval.h"

struct keyval_callbacks attributes_comm_callbacks(MPI_Comm_copy_attr_function *on_copy,
                                                  MPI_Comm_delete_attr_function *on_delete);
struct keyval_callbacks attributes_type_callbacks(MPI_Type_copy_attr_function *on_copy,
                                                  MPI_Type_delete_attr_function *on_delete);

/* As attribute_get(), and a predefined attribute is the address of an int in the program's ABI. */
struct error *attributes_of_comm_get(struct comm *comm, struct keyval *key, void **value, bool *found);
