/* choice.c - the nodes agree on a network.
 *
 * The first rank of each node asks for it. They go through the networks from the fastest, in rounds of one
 * library each, so that a library is loaded only when everything faster has been ruled out somewhere.
 *
 * In a job that survives, any rank may be dead by now, so every rank asks and can be aimed at.
 */
#include "transport/net/choice.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "boot/exchange.h"
#include "transport/net/interfaces.h"
#include "transport/net/networks.h"

/* The nodes that cannot use a network, and what the first of them said. */
struct lack {
    int rank_count;
    int node_count; /* under --survive, all ranks of a node look */
    int rank;
    char host[64];
    char reason[160];
};

static char interface[IF_NAMESIZE];

static int node_of(int rank)
{
    return node_map_find(&job.nodes, rank);
}

/* Or the job's size, if all are on one node. */
static int first_rank_elsewhere(void)
{
    int rank = job.neighbours.size == job.size ? job.size : 1;
    while (rank < job.size && node_of(rank) == node_of(0))
        rank++;
    return rank;
}

/* All nodes aim at rank 0's, which aims at a second one. The first round's fence publishes them. */
static struct error *publish_contact(void)
{
    bool is_aimed_at = job.board->survives || job.rank == 0 || job.rank == first_rank_elsewhere();
    if (job.neighbours.size == job.size || !is_aimed_at)
        return NULL;
    struct contact contact;
    interfaces_describe(job.host, &contact);
    return exchange_put("contact", &contact, sizeof contact);
}

static struct error *find_interface(void)
{
    if (interface[0])
        return NULL;
    for (int rank = 0; rank < job.size && job.neighbours.size < job.size; rank++) {
        if (node_of(rank) == node_of(job.rank))
            continue;
        struct contact contact;
        struct error *error = exchange_get(rank, "contact", &contact, &(int){sizeof contact});
        if (!error || !job.board->survives)
            return error ? error : interfaces_find(&contact, interface);
        error_free(error);
    }
    strcpy(interface, "lo");
    return NULL;
}

static struct error *find_uplink(enum network network, struct uplink *uplink)
{
    *uplink = (struct uplink){network, interface};
    return networks[network].is_tcp ? find_interface() : NULL;
}

static struct error *probe(enum network network)
{
    struct uplink uplink;
    char description[128];
    struct error *error = find_uplink(network, &uplink);
    return error ? error : networks[network].fabric->probe(uplink, description);
}

static void note(struct lack *lack, struct error *error)
{
    if (!error)
        return;
    if (error->is_shortage)
        error_die(error); /* the network may well be there */
    *lack = (struct lack){.rank_count = 1, .node_count = job.local_rank == 0, .rank = job.rank};
    snprintf(lack->host, sizeof lack->host, "%.*s", (int)sizeof lack->host - 1, job.host);
    snprintf(lack->reason, sizeof lack->reason, "%.*s", (int)sizeof lack->reason - 1, error->message);
    error_free(error);
}

static void combine_lacks(void *own_lacks, const void *other_lacks)
{
    struct lack *own = own_lacks;
    const struct lack *other = other_lacks;
    for (int network = 0; network < NETWORK_COUNT; network++, own++, other++) {
        int rank_count = own->rank_count + other->rank_count;
        int node_count = own->node_count + other->node_count;
        if (other->rank_count > 0 && (own->rank_count == 0 || other->rank < own->rank))
            *own = *other;
        own->rank_count = rank_count;
        own->node_count = node_count;
    }
}

/* The fastest network of those from `first` to before `end` that no node lacks, or `end`. */
static int first_possible(const struct lack *lacks, int first, int end)
{
    while (first < end && lacks[first].rank_count > 0)
        first++;
    return first;
}

/* Adds what all nodes find out about the networks from `first` to before `end`. */
static struct error *run_round(struct lack *lacks, int first, int end)
{
    struct lack found[NETWORK_COUNT] = {0};
    bool asks = job.local_rank == 0 || job.board->survives;
    for (int network = 0; asks && first == 0 && network < NETWORK_COUNT; network++)
        note(&found[network], networks_rule_out(network));
    for (int network = first; asks && network < end; network++)
        if (lacks[network].rank_count == 0 && found[network].rank_count == 0)
            note(&found[network], probe(network));
    struct error *error = exchange_combine(found, sizeof found, combine_lacks);
    combine_lacks(lacks, found);
    return error;
}

static bool is_same_lack(const struct lack *one, const struct lack *other)
{
    return one->rank_count == other->rank_count && one->rank == other->rank &&
           strcmp(one->reason, other->reason) == 0;
}

/* One clause for all the networks that fail alike, unless an earlier one has told of them. */
static void tell_lack(FILE *text, const struct lack *lacks, int network)
{
    const struct lack *lack = &lacks[network];
    for (int earlier = 0; earlier < network; earlier++)
        if (is_same_lack(&lacks[earlier], lack))
            return;
    fprintf(text, "%s %s", network == 0 ? ":" : ";", networks[network].name);
    for (int later = network + 1; later < NETWORK_COUNT; later++)
        if (is_same_lack(&lacks[later], lack))
            fprintf(text, ", %s", networks[later].name);
    fprintf(text, " not on %s", lack->host);
    if (lack->node_count > 1)
        fprintf(text, " and %d more", lack->node_count - 1);
    fprintf(text, " (%s)", lack->reason);
}

static struct error *explain(const struct lack *lacks)
{
    struct error *error = error_new(MPI_ERR_OTHER, "no network serves every node");
    FILE *text = fmemopen(error->message, sizeof error->message - 1, "a");
    memory_required(text);
    for (int network = 0; network < NETWORK_COUNT; network++)
        tell_lack(text, lacks, network);
    fclose(text);
    return error_cure(error_cause(error, "no-network-provider"),
                      "install libfabric (Debian: libfabric1, Red Hat: libfabric) or UCX (libucx0, ucx) on "
                      "every node, and allow it in KEEL_TRANSPORTS; `keel info` there shows what it has");
}

struct error *choice_agree(const struct fabric **fabric, struct uplink *uplink)
{
    struct lack lacks[NETWORK_COUNT] = {0};
    struct error *error = publish_contact();
    for (int first = 0, end = 0; first < NETWORK_COUNT && !error; first = end) {
        while (end < NETWORK_COUNT && networks[end].fabric == networks[first].fabric)
            end++;
        if (first_possible(lacks, first, end) < end)
            error = run_round(lacks, first, end);
        int network = first_possible(lacks, first, end);
        if (!error && network < end) {
            *fabric = networks[network].fabric;
            return find_uplink(network, uplink);
        }
    }
    return error ? error : explain(lacks);
}
