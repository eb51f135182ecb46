#include "launch/agent/sharing.h"

#include <libelf.h>
#include <stdlib.h>

#include "base/sysfs.h"
#include "launch/agent/node.h"
#include "launch/agent/values.h"
#include "launch/format.h"

static char key[KEY_ROOM];
static void (*report_count)(int other_ranks);

/* A kernel is known by its boot id. A host that hides it is taken to have its own. */
static void name_processors(const struct machine *machine)
{
    char *kernel = sysfs_read_boot_id() ?: format_string("%d", this_node.number);
    char *processors = NULL;
    hwloc_bitmap_list_asprintf(&processors, machine->usable);
    snprintf(key, sizeof key, "processors %.36s %lx", kernel, elf_gnu_hash(processors));
    free(kernel);
    free(processors);
}

static void on_total(const struct value_header *header, const struct value *total, void *context)
{
    report_count(total ? *(const int *)total->bytes - this_node.rank_count : 0); /* its home may be lost */
}

static void fetch_total(void)
{
    values_get(values_home_of(key), key, on_total, NULL);
}

void sharing_count(const struct machine *machine, void (*on_counted)(int other_ranks))
{
    report_count = on_counted;
    name_processors(machine);
    values_add(values_home_of(key), key, this_node.rank_count);
    values_fence(fetch_total);
}
