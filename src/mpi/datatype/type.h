/* type.h - the calls on a datatype that exists: commit, free, bounds, names and attributes; and addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "datatype/datatype.h"
#include "mpi/attribute/attribute.h"

void type_commit(struct datatype *type);

/* The type lives on while another type or an operation in flight uses it. */
struct error *type_free(struct datatype **freed);

void type_size(const struct datatype *type, int64_t *size);
void type_get_extent(const struct datatype *type, int64_t *lb, int64_t *extent);
void type_get_true_extent(const struct datatype *type, int64_t *lb, int64_t *extent);

/* From MPI-1. */
void type_extent(const struct datatype *type, int64_t *extent);
void type_lb(const struct datatype *type, int64_t *lb);
void type_ub(const struct datatype *type, int64_t *ub);

/* `name` has room for MPI_MAX_OBJECT_NAME bytes, and a longer one is cut to fit. */
void type_set_name(struct datatype *type, const char *name);
void type_get_name(struct datatype *type, char *name, int *length);

struct attributes **type_attributes(struct datatype *type);
struct error *type_set_attr(struct datatype *type, struct keyval *key, void *value);
struct error *type_get_attr(struct datatype *type, struct keyval *key, void **value, bool *found);
struct error *type_delete_attr(struct datatype *type, struct keyval *key);

void address_of(const void *location, int64_t *address);
int64_t address_add(int64_t base, int64_t displacement);
int64_t address_difference(int64_t address, int64_t base);
