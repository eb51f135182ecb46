/* datatype.h - the constants and handles that hide in the arrays of the datatype calls. */
#pragma once

#include "abi.h"
#include "api/binding/scratch.h"
#include "mpi/datatype/description.h"

/* Translates distributions or block sizes. The core refuses what means nothing. */
const int64_t *datatype_integers_in(struct scratch *scratch, const int *array, int length, enum role role);

int datatype_integer_out(enum role role, int64_t value);

/* The handles of the types that `type` was made from. */
void datatype_members_out(const struct datatype *type, MPI_Datatype *handles);
