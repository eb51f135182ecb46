/* controls.h - the settings as MPI_T's control variables.
 *
 * A setting's row in the table is also the handle of its variable, and of the enumeration of its choices.
 * Sizes and numbers can be written until MPI starts. The rest can only be read.
 */
#pragma once

#include "base/settings.h"

struct error *control_index(const char *name, int *index);
struct error *control_info(int index, const char **name, int *verbosity, int *datatype, void **choices,
                           const char **help, int *binding, int *scope);
struct error *control_open(int index, void **handle, int *count);
struct error *control_close(void **handle);
struct error *control_read(const void *handle, void *value);
struct error *control_write(const void *handle, const void *value);

struct error *control_choices_info(const void *choices, int *count, const char **name);

/* The name lasts until the next call. */
struct error *control_choice(const void *choices, int index, int *value, const char **name);
