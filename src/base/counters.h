/* counters.h - what a rank has done with its resources. KEEL_COUNTERS prints them, and MPI_T reads them. */
#pragma once

#include <stdint.h>

struct counters {
    int64_t unexpected_budget, unexpected_bytes, unexpected_peak, credit_stalls;
    int64_t network_packets, bundled_packets, window_stalls, foreign_packets;
    int64_t pinned_bytes, pinned_peak, registrations, registrations_refused;
    int64_t copy_free_bytes, fallback_bytes;
    int64_t rdma_put_bytes, rdma_get_bytes;
};

extern struct counters counters;

struct counter {
    const char *name;
    const int64_t *value;
    int class; /* an MPI_T_PVAR_CLASS_ */
    const char *help;
};

extern const struct counter counter_table[];
extern const int counter_count;

/* One line on standard error: "keel: rank 3: name=value name=value ...". */
void counters_print(int rank);
