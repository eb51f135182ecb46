/* mismatch.h - the errors for members that disagree on how much data a collective moves. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Adds the cause and the cure to an error of class MPI_ERR_TRUNCATE, and returns it. */
struct error *mismatch_explain(struct error *error);

/* For a member whose send and receive arguments disagree with each other. */
struct error *mismatch_with_self(int64_t sent, int64_t expected);
