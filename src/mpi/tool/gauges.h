/* gauges.h - the counters as MPI_T's performance variables.
 *
 * A gauge is a session's handle for one counter. One for a sum starts at zero, stopped, and adds up what
 * happens while it runs. Sizes, levels and peaks are the rank's own, and can only be read.
 */
#pragma once

#include <stdbool.h>

#include "base/counters.h"
#include "base/error.h"

enum gauge_action { GAUGE_START, GAUGE_STOP, GAUGE_RESET };

struct error *gauge_index(const char *name, int class, int *index);
struct error *gauge_info(int index, const char **name, int *verbosity, int *class, int *datatype,
                         void **choices, const char **help, int *binding, int *is_read_only,
                         int *is_continuous, int *is_atomic);

void gauges_create_session(void **session);
struct error *gauges_free_session(void **session);
void gauges_free_sessions(void);

struct error *gauge_open(void *session, int index, void **handle, int *count);
struct error *gauge_close(void *session, void **handle);

/* With MPI_T_PVAR_ALL_HANDLES, on each of the session's gauges that allows it. */
struct error *gauge_act(void *session, void *handle, enum gauge_action action);

struct error *gauge_read(void *session, void *handle, void *value, bool also_resets);
struct error *gauge_write(void *session, void *handle, const void *value);
