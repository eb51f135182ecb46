#include "launch/family/universe.h"

#include <stdlib.h>

#include "base/memory.h"
#include "launch/planner/deal.h"

static struct {
    struct roster roster; /* a host without slots is used only by name */
    int64_t *loads;
    int room;
    int64_t population;
} universe;

static struct roster_host *find_or_add(const char *name, const char *user)
{
    struct roster_host *host = roster_find(&universe.roster, name);
    if (host)
        return host;
    host = roster_add(&universe.roster, &(struct mention){.name = name, .user = user});
    host->slots = 0;
    if (host->position == universe.room) {
        universe.room = 2 * universe.room + 1;
        universe.loads = memory_resize(universe.loads, universe.room, sizeof *universe.loads);
    }
    universe.loads[host->position] = 0;
    return host;
}

static void make_room(struct seats *seats, int count)
{
    seats->hosts = memory_resize(seats->hosts, seats->count + count, sizeof *seats->hosts);
}

static void take_seat(struct seats *seats, int host)
{
    seats->hosts[seats->count++] = host;
    universe.loads[host]++;
    universe.population++;
}

void universe_open(const struct plan *plan, struct seats *seats)
{
    for (const struct berth *berth = plan->berths; berth < plan->berths + plan->berth_count; berth++)
        find_or_add(berth->name, berth->user)->slots = berth->slots;
    make_room(seats, plan->size);
    for (int rank = 0; rank < plan->size; rank++) {
        const struct host *host = &plan->hosts[node_map_find(&plan->nodes, rank)];
        take_seat(seats, find_or_add(host->name, host->user)->position);
    }
}

static void seat_by_name(const struct roster *named, int count, struct seats *seats)
{
    struct seating seating = {0};
    bool has_counts = named->slot_kind != SLOTS_UNSTATED;
    deal_ranks(named, has_counts ? DISTRIBUTION_FILL : DISTRIBUTION_SPREAD, count, true, &seating);
    for (int rank = 0; rank < count; rank++) {
        const struct roster_host *host = seating.nodes.hosts[node_map_find(&seating.map, rank)];
        take_seat(seats, find_or_add(host->name, host->user)->position);
    }
    seating_clear(&seating);
}

static struct error *seat_anywhere(int count, struct seats *seats)
{
    if (roster_slots(&universe.roster) == 0)
        return error_cure(error_new(MPI_ERR_SPAWN, "every host of the job has been lost"),
                          "name another with the info key \"host\"");
    int wanted = seats->count + count;
    for (int64_t lap = 1; seats->count < wanted; lap++) {
        for (int host = 0; host < universe.roster.host_count; host++) {
            while (seats->count < wanted && universe.loads[host] < lap * universe.roster.hosts[host]->slots)
                take_seat(seats, host);
        }
    }
    return NULL;
}

static void write_seats(const struct seats *seats, int first, struct commission *commission)
{
    while (first < seats->count) {
        int end = first + 1;
        while (end < seats->count && seats->hosts[end] == seats->hosts[first])
            end++;
        const struct roster_host *host = universe.roster.hosts[seats->hosts[first]];
        if (host->user)
            commission_add(commission, CLAUSE_SEAT_USER, host->user);
        commission_add(commission, CLAUSE_SEAT_HOST, host->name);
        commission_add_number(commission, CLAUSE_SEAT_RANKS, end - first);
        first = end;
    }
}

struct error *universe_seat(const char *hosts, int count, struct seats *seats, struct commission *commission)
{
    int first = seats->count;
    make_room(seats, count);
    struct roster named = {0};
    struct error *error = hosts ? roster_add_list(&named, hosts) : NULL;
    if (!error && named.host_count > 0)
        seat_by_name(&named, count, seats);
    else if (!error)
        error = seat_anywhere(count, seats);
    roster_clear(&named);
    write_seats(seats, first, commission);
    return error;
}

int64_t universe_population(void)
{
    return universe.population;
}

void universe_vacate(struct seats *seats, int rank)
{
    if (rank >= seats->count || seats->hosts[rank] == NO_HOST)
        return;
    universe.loads[seats->hosts[rank]]--;
    universe.population--;
    seats->hosts[rank] = NO_HOST;
}

void universe_vacate_all(struct seats *seats)
{
    for (int rank = 0; rank < seats->count; rank++)
        universe_vacate(seats, rank);
    free(seats->hosts);
    *seats = (struct seats){0};
}

void universe_avoid(const char *name)
{
    find_or_add(name, NULL)->slots = 0;
}

void universe_avoid_if_vacant(const char *name)
{
    struct roster_host *host = roster_find(&universe.roster, name);
    if (host && universe.loads[host->position] == 0)
        host->slots = 0;
}
