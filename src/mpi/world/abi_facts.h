/* abi_facts.h - what the MPI_Abi_ calls tell of the types of C and Fortran.
 *
 * Fortran's are fixed when Keel is built, to the sizes that all compilers on Linux have by default.
 */
#pragma once

#include "mpi/info/info.h"

void abi_facts_of_c(struct info **info);
void abi_facts_of_fortran(struct info **info);
struct error *abi_facts_booleans(int size, void *yes, void *no, bool *is_set);
struct error *abi_facts_refuse_change(void);
