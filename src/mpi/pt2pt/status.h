/* status.h - reading and writing a status. */
#pragma once

#include "datatype/datatype.h"
#include "msg/request.h"

/* A count is MPI_UNDEFINED when the bytes are no whole number of elements. */
void status_get_count(const struct status *status, struct datatype *type, int64_t *count);
void status_get_elements(const struct status *status, struct datatype *type, int64_t *count);
struct error *status_set_elements(struct status *status, struct datatype *type, int64_t count);

void status_get_cancelled(const struct status *status, bool *is_cancelled);
void status_set_cancelled(struct status *status, bool is_cancelled);
