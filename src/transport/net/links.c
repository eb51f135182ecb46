#include "transport/net/links.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/wrap.h"
#include "boot/boot.h"
#include "boot/exchange.h"
#include "boot/service.h"
#include "transport/jobs.h"
#include "transport/net/bundles.h"

enum { PARTING_NAP_MICROSECONDS = 200 };

const struct fabric *fabric;
struct fabric_traits fabric_traits;

/* By process. A large table is made of pages that cost nothing until a link in them is made. */
static struct net_link **links;
static int capacity;
static bool is_parting, is_alone;

static void make_room(void)
{
    links = (struct net_link **)jobs_grow_table((void *)links, &capacity);
}

struct error *links_setup(void)
{
    make_room();
    struct error *error = exchange_put("address", fabric_traits.address, fabric_traits.address_bytes);
    if (!error && job.local_rank == 0)
        error = exchange_put("host", job.host, (int)strlen(job.host) + 1);
    return error ? error : exchange_fence();
}

void links_setup_alone(void)
{
    is_alone = true;
    make_room();
}

bool links_introduce(int process, const void *address, int bytes)
{
    bundles_send_all();
    make_room();
    struct net_link *link = links_find(process);
    if (link->address)
        return false;
    link->address = memcpy(memory_alloc(bytes), address, bytes);
    link->address_bytes = bytes;
    return true;
}

static void *run_fence(void *unused)
{
    (void)unused;
    return exchange_barrier();
}

/* No exchange of packets can tell both ends that the last one has arrived, so the launcher does. Not every
 * launcher has a fence that can be polled. */
void links_part(void)
{
    bundles_send_all();
    is_parting = true;
    if (is_alone)
        return;
    pthread_t thread;
    void *error = NULL;
    int refusal = thread_start_unsignalled(&thread, run_fence, NULL);
    if (refusal)
        error_die(error_of_task(MPI_ERR_OTHER, refusal, "cannot start a thread"));
    while (pthread_tryjoin_np(thread, &error) != 0)
        if (!fabric->poll())
            clock_sleep(PARTING_NAP_MICROSECONDS * MICROSECOND);
    if (error)
        error_die(error);
}

struct error *links_rejoin(void)
{
    if (!service && !is_alone) {
        struct error *error = error_new(
            MPI_ERR_OTHER, "MPI_Finalize has left the launcher, without which no other node can be reached");
        return error_cure(error,
                          "open the first session before MPI_Finalize, or start the job with keel run");
    }
    is_parting = false;
    return NULL;
}

bool links_are_parting(void)
{
    return is_parting;
}

void links_teardown(void)
{
    for (int process = 0; process < capacity; process++) {
        struct net_link *link = links[process];
        if (!link)
            continue;
        if (link->link.transport)
            list_free_items(&link->early);
        free(link->address);
        free(link);
    }
    free(links);
}

uint32_t links_count_unsettled(bool (*is_chosen)(int process))
{
    uint32_t balance = 0;
    for (int process = 0; process < job.size; process++) {
        const struct net_link *link = links[process];
        if (link && link->link.transport && is_chosen(process))
            balance += link->next_sent - link->next_due + link->flying_reads + link->flying_accesses +
                       !list_is_empty(&link->readings);
    }
    return balance;
}

struct net_link *links_find(int process)
{
    if (unlikely(!links[process])) {
        links[process] = memory_zeroed(1, sizeof **links);
        links[process]->next_sent = WRAP_START;
        links[process]->next_due = WRAP_START;
    }
    return links[process];
}

struct net_link *links_peek(int process)
{
    return process < capacity ? links[process] : NULL;
}

struct net_link *links_find_by_endpoint(const struct endpoint *endpoint)
{
    for (int process = 0; process < capacity; process++)
        if (links[process] && links[process]->endpoint == endpoint)
            return links[process];
    return NULL;
}

struct error *links_connect(struct net_link *link)
{
    if (link->address)
        return fabric->connect(link->address, link->address_bytes, &link->endpoint);
    char address[EXCHANGE_VALUE_LIMIT];
    int bytes = sizeof address;
    struct error *error = exchange_get(link->link.process, "address", address, &bytes);
    return error ? error : fabric->connect(address, bytes, &link->endpoint);
}

/* Only the first rank of each node publishes it. */
const char *links_host(const struct net_link *link)
{
    if (jobs_is_foreign(link->link.process))
        return jobs_owner_of(link->link.process)->host;
    static char host[sizeof job.host];
    int node = node_map_find(&job.nodes, link->link.process);
    int first = 0;
    while (node_map_find(&job.nodes, first) != node)
        first++;
    struct error *error = exchange_get(first, "host", host, &(int){sizeof host});
    if (!error)
        return host;
    error_free(error);
    return "an unknown host";
}
