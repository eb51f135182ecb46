#include "mpi/comm/common_network.h"

#include <stdio.h>
#include <string.h>

#include "transport/net/net.h"
#include "transport/net/networks.h"
#include "transport/net/site.h"
#include "transport/transports.h"

struct presence {
    struct site site;
    enum network network; /* the one that is open, or NETWORK_COUNT */
    bool is_on_loopback;
};

/* Members that stand for all that are alike, or NULL where there is none. */
struct census {
    const struct presence *open, *open_otherwise, *on_loopback, *elsewhere;
};

static struct error *check_presences(const struct pile *pile)
{
    if (pile->stride < (int64_t)sizeof(struct presence))
        return parley_damage();
    for (int rank = 0; rank < pile->count; rank++) {
        const struct presence *member = pile_at(pile, rank);
        if (!site_is_sound(&member->site) || !plain_is_within(member->network, 0, NETWORK_COUNT) ||
            !plain_is_flag(&member->is_on_loopback))
            return parley_damage();
    }
    return NULL;
}

static void count_in(struct census *census, const struct presence *member)
{
    if (member->network != NETWORK_COUNT && !census->open)
        census->open = member;
    else if (member->network != NETWORK_COUNT && member->network != census->open->network)
        census->open_otherwise = member;
    if (member->is_on_loopback)
        census->on_loopback = member;
    if (!census->elsewhere && !site_is_here(&member->site))
        census->elsewhere = member;
}

/* Every member comes to the same verdict. */
static struct error *find_conflict(const struct census *census)
{
    if (census->open_otherwise) {
        struct error *error = error_new(
            MPI_ERR_OTHER, "the jobs cannot talk: one uses the network %s on %s, and another %s on %s",
            networks[census->open->network].name, census->open->site.host,
            networks[census->open_otherwise->network].name, census->open_otherwise->site.host);
        return error_cure(error_cause(error, "no-network-provider"),
                          "give all the jobs the same KEEL_TRANSPORTS and network libraries");
    }
    if (census->on_loopback && census->elsewhere) {
        struct error *error = error_new(
            MPI_ERR_OTHER, "the job on %s has opened its network on loopback, which other hosts cannot reach",
            census->on_loopback->site.host);
        return error_cure(error_cause(error, "wrong-network-interface"),
                          "leave shm in that job's KEEL_TRANSPORTS, and give its host an interface");
    }
    return NULL;
}

static struct error *find_interface(const struct census *census, enum network network, char name[IF_NAMESIZE])
{
    if (!networks[network].is_tcp || census->on_loopback) {
        snprintf(name, IF_NAMESIZE, "lo");
        return NULL;
    }
    return site_find_interface(census->elsewhere ? &census->elsewhere->site : site_here(), name);
}

static struct error *on_this_host(struct error *cause)
{
    if (!cause)
        return NULL;
    struct error *error = error_new(MPI_ERR_OTHER, "not on %s (%s)", site_here()->host, cause->message);
    error_inherit_shortage(error, cause);
    error_free(cause);
    return error_cause(error, "no-network-provider");
}

static struct error *probe(const struct census *census, enum network network)
{
    char interface[IF_NAMESIZE];
    char description[128];
    struct error *error = networks_rule_out(network);
    if (!error)
        error = find_interface(census, network, interface);
    return error ? error : networks[network].fabric->probe((struct uplink){network, interface}, description);
}

/* Whoever has no TCP has no card either, so only the reasons for that are told. */
static struct error *choose(struct parley *parley, const struct census *census, enum network *network)
{
    char reasons[512] = "";
    for (*network = 0; *network < NETWORK_COUNT; ++*network) {
        struct error *lack = parley_agree(parley, on_this_host(probe(census, *network)));
        if (!lack || strcmp(lack->cause, "no-network-provider") != 0)
            return lack;
        size_t used = strlen(reasons);
        if (networks[*network].is_tcp)
            snprintf(reasons + used, sizeof reasons - used, "; %s %.200s", networks[*network].name,
                     lack->message);
        error_free(lack);
    }
    struct error *error = error_new(
        MPI_ERR_OTHER, "jobs talk over a network, even on one host, and none serves them all%s", reasons);
    return error_cure(error_cause(error, "no-network-provider"),
                      "install libfabric (Debian: libfabric1, Red Hat: libfabric) or UCX (libucx0, ucx), "
                      "and allow it in KEEL_TRANSPORTS; `keel info` shows what a host has");
}

static struct error *open_here(const struct census *census, enum network network)
{
    if (net_network() == network)
        return NULL;
    if (net_network() != NETWORK_COUNT)
        return error_new(MPI_ERR_OTHER, "another thread has opened %s meanwhile",
                         networks[net_network()].name);
    char interface[IF_NAMESIZE];
    struct error *cause = networks_rule_out(network);
    if (!cause)
        cause = find_interface(census, network, interface);
    if (!cause)
        cause = transports_open_late((struct uplink){network, interface});
    return error_within(cause, "the jobs have to talk over %s, which cannot be opened on %s",
                        networks[network].name, site_here()->host);
}

struct error *common_network_open(struct parley *parley, struct error **own_failure)
{
    struct presence own = {*site_here(), net_network(), net_is_on_loopback()};
    struct pile members[PILES];
    struct census census = {0};
    struct error *error = parley_share(parley, NULL, &own, sizeof own, members);
    if (!error)
        error = check_presences(&members[PILE_REMOTE]);
    for (int i = 0; i < PILES && !error; i++)
        for (int rank = 0; rank < members[i].count; rank++)
            count_in(&census, pile_at(&members[i], rank));
    if (!error)
        error = find_conflict(&census);
    enum network network = census.open ? census.open->network : NETWORK_COUNT;
    if (!error && !census.open)
        error = choose(parley, &census, &network);
    if (!error)
        *own_failure = open_here(&census, network);
    parley_clear(members);
    return error;
}
