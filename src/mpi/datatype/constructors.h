/* constructors.h - the calls that make datatypes.
 *
 * `is_large` says that the program called the _c form, which MPI_Type_get_contents must tell it later.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "datatype/datatype.h"

struct error *type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool is_large);
struct error *type_vector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                          struct datatype **type, bool is_large);
struct error *type_hvector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                           struct datatype **type, bool is_large);
struct error *type_indexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                           struct datatype *old, struct datatype **type, bool is_large);
struct error *type_hindexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                            struct datatype *old, struct datatype **type, bool is_large);
struct error *type_indexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                 struct datatype *old, struct datatype **type, bool is_large);
struct error *type_hindexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                  struct datatype *old, struct datatype **type, bool is_large);
struct error *type_struct(int64_t count, const int64_t *lengths, const int64_t *displacements,
                          struct datatype *const *olds, struct datatype **type, bool is_large);
struct error *type_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                           bool is_large);
struct error *type_dup(struct datatype *old, struct datatype **type);

/* Parts of arrays, in arrays.c. */

/* Stands for MPI_DISTRIBUTE_DFLT_DARG, whose standard value is a valid block size in MPICH's ABI. */
static const int64_t DEFAULT_BLOCK_SIZE = INT64_MIN;

struct error *type_subarray(int64_t dimensions, const int64_t *sizes, const int64_t *subsizes,
                            const int64_t *starts, int order, struct datatype *old, struct datatype **type,
                            bool is_large);
struct error *type_darray(int64_t processes, int64_t rank, int64_t dimensions, const int64_t *sizes,
                          const int64_t *distributions, const int64_t *block_sizes, const int64_t *grid,
                          int order, struct datatype *old, struct datatype **type, bool is_large);

/* Predefined types that are chosen by their properties, in kinds.c. */

struct error *type_f90_integer(int range, struct datatype **type);
struct error *type_f90_real(int precision, int range, struct datatype **type);
struct error *type_f90_complex(int precision, int range, struct datatype **type);
struct error *type_match_size(int type_class, int size, struct datatype **type);

/* Gives NULL where there is no such pair. */
void type_get_value_index(struct datatype *value, struct datatype *index, struct datatype **pair);
