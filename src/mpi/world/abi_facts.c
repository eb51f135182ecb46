#include "mpi/world/abi_facts.h"

#include <stdio.h>
#include <string.h>

void abi_facts_of_c(struct info **info)
{
    info_create(info);
    info_put(*info, "mpi_aint_size", "8");
    info_put(*info, "mpi_count_size", "8");
    info_put(*info, "mpi_offset_size", "8");
}

void abi_facts_of_fortran(struct info **info)
{
    static const char *const supported[] = {
        "logical1", "logical2", "logical4",  "logical8",  "logical16",      "integer1", "integer2",
        "integer4", "integer8", "integer16", "real2",     "real4",          "real8",    "real16",
        "complex4", "complex8", "complex16", "complex32", "double_complex",
    };
    info_create(info);
    info_put(*info, "mpi_logical_size", "4");
    info_put(*info, "mpi_integer_size", "4");
    info_put(*info, "mpi_real_size", "4");
    info_put(*info, "mpi_double_precision_size", "8");
    for (size_t i = 0; i < COUNT_OF(supported); i++) {
        char key[MPI_MAX_INFO_KEY];
        snprintf(key, sizeof key, "mpi_%s_supported", supported[i]);
        info_put(*info, key, "true");
    }
}

struct error *abi_facts_booleans(int size, void *yes, void *no, bool *is_set)
{
    if (size < 1 || size > 16 || (size & (size - 1)) != 0)
        return error_new(MPI_ERR_ARG, "logical_size is %d, and a LOGICAL has 1, 2, 4, 8 or 16 bytes", size);
    memset(no, 0, size);
    memset(yes, 0, size);
    *(char *)yes = 1; /* both processors are little-endian */
    *is_set = true;
    return NULL;
}

struct error *abi_facts_refuse_change(void)
{
    return error_new(MPI_ERR_ABI, "the properties of Fortran's types are built into the library");
}
