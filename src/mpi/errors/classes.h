/* classes.h - the predefined error classes, in words. */
#pragma once

/* "MPI_ERR_RANK: invalid rank", or NULL if the number is no predefined class. */
const char *classes_describe(int class);
