#include "transport/net/links.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "boot/exchange.h"

enum { GRACE_SECONDS = 3, PARTING_NAP_MICROSECONDS = 200 };

const struct fabric *fabric;
struct fabric_traits fabric_traits;

/* By process. A large table is made of pages that cost nothing until a link in them is made. */
static struct net_link **links;
static bool is_parting;

struct error *links_setup(void)
{
    links = memory_zeroed(job.size, sizeof *links);
    struct error *error = exchange_put("address", fabric_traits.address, fabric_traits.address_bytes);
    return error ? error : exchange_fence();
}

static void *run_fence(void *unused)
{
    (void)unused;
    return exchange_fence();
}

/* No exchange of packets can tell both ends that the last one has arrived, so the launcher does. Not every
 * launcher has a fence that can be polled. */
void links_part(void)
{
    is_parting = true;
    pthread_t thread;
    void *error = NULL;
    int refusal = pthread_create(&thread, NULL, run_fence, NULL);
    if (refusal)
        error_die(error_cause(error_os(MPI_ERR_OTHER, refusal, "cannot start a thread"), "thread-limit"));
    while (pthread_tryjoin_np(thread, &error) != 0)
        if (!fabric->poll())
            usleep(PARTING_NAP_MICROSECONDS);
    if (error)
        error_die(error);
}

bool links_are_parting(void)
{
    return is_parting;
}

void links_teardown(void)
{
    for (int process = 0; process < job.size; process++) {
        if (links[process])
            list_free_items(&links[process]->early);
        free(links[process]);
    }
    free(links);
}

struct net_link *links_find(int process)
{
    if (unlikely(!links[process]))
        links[process] = memory_zeroed(1, sizeof **links);
    return links[process];
}

static COLD void connect_link(struct net_link *link)
{
    char address[EXCHANGE_VALUE_LIMIT];
    int bytes = sizeof address;
    struct error *error = exchange_get(link->link.process, "address", address, &bytes);
    if (!error)
        error = fabric->connect(address, bytes, &link->endpoint);
    if (error)
        links_fail(link, error);
}

struct endpoint *links_endpoint(struct net_link *link)
{
    if (unlikely(!link->endpoint))
        connect_link(link);
    return link->endpoint;
}

void links_fail(struct net_link *link, struct error *error)
{
    if (is_parting) {
        error_free(error);
        return;
    }
    /* Most often the peer has died. Its launcher knows why, and should get to say so first. */
    sleep(GRACE_SECONDS);
    struct error *told =
        link ? error_new(error->code, "the network to rank %d failed: %s", link->link.process, error->message)
             : error_new(error->code, "the network failed: %s", error->message);
    error_cause(told, error->cause[0] ? error->cause : "network-failure");
    error_die(
        error_cure(told, "%s", error->cure[0] ? error->cure : "check that rank's node, and the link to it"));
}

void links_fail_at_endpoint(struct endpoint *endpoint, struct error *error)
{
    struct net_link *link = NULL;
    for (int process = 0; endpoint && process < job.size; process++)
        if (links[process] && links[process]->endpoint == endpoint)
            link = links[process];
    links_fail(link, error);
}
