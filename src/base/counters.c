#include "base/counters.h"

#include <stdio.h>

#include "base/compiler.h"

struct counters counters;

static const struct {
    const char *name;
    const int64_t *value;
} table[] = {
    {"unexpected_budget", &counters.unexpected_budget},
    {"unexpected_peak", &counters.unexpected_peak},
    {"credit_stalls", &counters.credit_stalls},
    {"network_packets", &counters.network_packets},
    {"window_stalls", &counters.window_stalls},
    {"foreign_packets", &counters.foreign_packets},
    {"pinned_peak", &counters.pinned_peak},
    {"registrations", &counters.registrations},
    {"registrations_refused", &counters.registrations_refused},
    {"copy_free_bytes", &counters.copy_free_bytes},
    {"fallback_bytes", &counters.fallback_bytes},
};

void counters_print(int rank)
{
    char line[64 * COUNT_OF(table)];
    int used = 0;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        used +=
            snprintf(line + used, sizeof line - used, " %s=%lld", table[i].name, (long long)*table[i].value);
    fprintf(stderr, "keel: rank %d:%s\n", rank, line);
}
