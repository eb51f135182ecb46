#include "mpi/file/hints.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { AGGREGATORS_PER_NODE = 4, LEAST_BUFFER_BYTES = 64, ALL_PERMISSIONS = 07777 };

static const char CHOICE_WORDS[][12] = {
    [HINT_AUTOMATIC] = "automatic", [HINT_ENABLE] = "enable", [HINT_DISABLE] = "disable"};

struct file_hints file_hints_default(int ranks, int nodes)
{
    return (struct file_hints){
        .buffer_bytes = 4L * MIB,
        .aggregators = smaller(ranks, (int64_t)nodes * AGGREGATORS_PER_NODE),
        .stripe_bytes = MIB,
        .permissions = PERMISSIONS_BY_DEFAULT,
    };
}

static void read_amount(const struct info *info, const char *key, int64_t least, int64_t most, int64_t *value)
{
    int64_t number = info_number(info, key, 10);
    if (number > 0)
        *value = clamp(number, least, most);
}

static void read_choice(const struct info *info, const char *key, enum hint_choice *value)
{
    for (enum hint_choice choice = 0; choice < COUNT_OF(CHOICE_WORDS); choice++)
        if (info_says(info, key, CHOICE_WORDS[choice]))
            *value = choice;
}

/* "automatic" yields to "false", since it comes back with the hints that MPI_File_get_info has given. */
static void read_gathering(const struct info *info, const char *key, enum hint_choice *value)
{
    bool is_refused = info_says(info, "collective_buffering", "false");
    if (is_refused || info_says(info, "collective_buffering", "true"))
        *value = HINT_AUTOMATIC;
    read_choice(info, key, value);
    if (is_refused && *value == HINT_AUTOMATIC)
        *value = HINT_DISABLE;
}

void file_hints_read(struct file_hints *hints, const struct info *info, int ranks)
{
    read_amount(info, "cb_buffer_size", LEAST_BUFFER_BYTES, GIB, &hints->buffer_bytes);
    read_amount(info, "cb_nodes", 1, ranks, &hints->aggregators);
    read_amount(info, "striping_unit", LEAST_BUFFER_BYTES, GIB, &hints->stripe_bytes);
    int64_t permissions = info_number(info, "file_perm", 8);
    if (permissions >= 0 && permissions <= ALL_PERMISSIONS)
        hints->permissions = permissions;

    read_gathering(info, "romio_cb_write", &hints->gather_writes);
    read_gathering(info, "romio_cb_read", &hints->gather_reads);
    read_choice(info, "romio_ds_read", &hints->sieve_reads);
}

static void write_amount(struct info *info, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    info_put(info, key, text);
}

void file_hints_write(const struct file_hints *hints, struct info *info)
{
    write_amount(info, "cb_buffer_size", hints->buffer_bytes);
    write_amount(info, "cb_nodes", hints->aggregators);
    write_amount(info, "striping_unit", hints->stripe_bytes);
    if (hints->permissions != PERMISSIONS_BY_DEFAULT) {
        char text[24];
        snprintf(text, sizeof text, "%04" PRIo64, hints->permissions);
        info_put(info, "file_perm", text);
    }
    bool may_gather = hints->gather_writes != HINT_DISABLE || hints->gather_reads != HINT_DISABLE;
    info_put(info, "collective_buffering", may_gather ? "true" : "false");
    info_put(info, "romio_cb_write", CHOICE_WORDS[hints->gather_writes]);
    info_put(info, "romio_cb_read", CHOICE_WORDS[hints->gather_reads]);
    info_put(info, "romio_ds_read", CHOICE_WORDS[hints->sieve_reads]);
    info_put(info, "romio_ds_write", CHOICE_WORDS[HINT_DISABLE]);
}
