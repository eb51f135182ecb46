#include "base/counters.h"

#include <stdio.h>

#include "base/compiler.h"
#include "base/constants.h"

struct counters counters;

const struct counter counter_table[] = {
    {"unexpected_budget", &counters.unexpected_budget, MPI_T_PVAR_CLASS_SIZE,
     "The bytes that the rank may spend on messages that arrive before their receive."},
    {"unexpected_bytes", &counters.unexpected_bytes, MPI_T_PVAR_CLASS_LEVEL,
     "The bytes that it now spends on them."},
    {"unexpected_peak", &counters.unexpected_peak, MPI_T_PVAR_CLASS_HIGHWATERMARK,
     "The most that it has spent on them at once."},
    {"credit_stalls", &counters.credit_stalls, MPI_T_PVAR_CLASS_COUNTER,
     "Sends that had to keep their data, for lack of credit."},
    {"network_packets", &counters.network_packets, MPI_T_PVAR_CLASS_COUNTER,
     "Packets sent over the network."},
    {"bundled_packets", &counters.bundled_packets, MPI_T_PVAR_CLASS_COUNTER,
     "Those of them that waited for others of their burst, to leave in one send."},
    {"window_stalls", &counters.window_stalls, MPI_T_PVAR_CLASS_COUNTER,
     "Times that a packet waited for room at its receiver."},
    {"foreign_packets", &counters.foreign_packets, MPI_T_PVAR_CLASS_COUNTER,
     "Packets dropped for lack of the job's key."},
    {"pinned_bytes", &counters.pinned_bytes, MPI_T_PVAR_CLASS_LEVEL,
     "The bytes of the program's memory now registered with the network."},
    {"pinned_peak", &counters.pinned_peak, MPI_T_PVAR_CLASS_HIGHWATERMARK,
     "The most that were registered at once."},
    {"registrations", &counters.registrations, MPI_T_PVAR_CLASS_COUNTER,
     "Buffers of the program's that were registered."},
    {"registrations_refused", &counters.registrations_refused, MPI_T_PVAR_CLASS_COUNTER,
     "Registrations that the network refused."},
    {"copy_free_bytes", &counters.copy_free_bytes, MPI_T_PVAR_CLASS_AGGREGATE,
     "Bytes that crossed the network straight between the program's buffers."},
    {"fallback_bytes", &counters.fallback_bytes, MPI_T_PVAR_CLASS_AGGREGATE,
     "Bytes that were copied because a buffer could not be registered."},
    {"rdma_put_bytes", &counters.rdma_put_bytes, MPI_T_PVAR_CLASS_AGGREGATE,
     "Bytes that the network wrote straight into other ranks' windows."},
    {"rdma_get_bytes", &counters.rdma_get_bytes, MPI_T_PVAR_CLASS_AGGREGATE,
     "Bytes that it read straight from them."},
};

const int counter_count = COUNT_OF(counter_table);

void counters_print(int rank)
{
    char line[64 * COUNT_OF(counter_table)];
    int used = 0;
    for (int i = 0; i < counter_count; i++)
        used += snprintf(line + used, sizeof line - used, " %s=%lld", counter_table[i].name,
                         (long long)*counter_table[i].value);
    fprintf(stderr, "keel: rank %d:%s\n", rank, line);
}
