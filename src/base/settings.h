/* settings.h - the KEEL_* environment variables. Each is one row of the table in settings.c. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum large_copy { LARGE_COPY_AUTO, LARGE_COPY_PIPELINE, LARGE_COPY_KERNEL };

enum registration { REGISTRATION_AUTO, REGISTRATION_DIRECT, REGISTRATION_COPY };
enum { TRANSPORT_SHM = 1, TRANSPORT_OFI = 2, TRANSPORT_UCX = 4 };

enum { LAUNCHER_AUTO, LAUNCHER_KEEL, LAUNCHER_PMI1, LAUNCHER_PMIX, LAUNCHER_PMI2, LAUNCHER_NONE };

enum { DEADLOCK_END, DEADLOCK_REPORT };

struct settings {
    int64_t unexpected_bytes;
    int64_t large_copy; /* an enum large_copy */
    int64_t spin_microseconds;
    int64_t transports;
    int64_t registration; /* an enum registration */
    int64_t pinned_bytes;
    int64_t launcher;
    int64_t silence_seconds;
    int64_t connect_seconds;
    int64_t deadlock;
    int64_t prints_counters;
};

extern struct settings settings;

enum setting_kind { SETTING_BYTES, SETTING_NUMBER, SETTING_CHOICE, SETTING_CHOICES, SETTING_PATH };

struct setting {
    const char *name;
    enum setting_kind kind;
    int64_t *value; /* NULL for a path, which is read where it is used */
    const char *initial;
    const char *min, *max; /* of bytes and numbers */
    const char *choices;   /* "a|b|c"; the value is the position, or for "a,c" a bit for each */
    const char *help;
};

extern const struct setting setting_table[];
extern const int setting_count;

/* Fills `settings` from the environment. The error names the variable, its value and what is allowed. */
struct error *settings_load(void);

/* The text in force: the environment's when the settings were loaded, or the initial one. */
const char *setting_text(const struct setting *setting);

/* Changes a size or a number, as if it had come from the environment. */
struct error *setting_assign(const struct setting *setting, int64_t value);

/* Prints a line for each KEEL_ variable that is no setting, with the name that was probably meant. Names
 * that begin with KEEL_JOB_ are the agent's messages to its ranks. */
void settings_warn_of_unknown(void);
