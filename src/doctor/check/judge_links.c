/* A faulty link has two ends, and this decides which one is to blame.
 *
 * A node that has a good link is a witness. A node is blamed if its links to two witnesses or more are
 * faulty, and these are most of its links to witnesses. So the partners of a bad node, or of several, go
 * free.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "doctor/check/judgement.h"
#include "doctor/check/units.h"

enum {
    SLOW_TRIP_FACTOR = 10,
    SLOW_TRIP_MICROSECONDS = 50, /* beyond the norm: far more than a few switches add */
    SLOW_RATE_FACTOR = 4,
    SKEW_MILLISECONDS = 100,
    FEWEST_WITNESSES = 2,
};

enum aspect { ASPECT_DELIVERY, ASPECT_ROUND_TRIP, ASPECT_RATE, ASPECT_SKEW, ASPECT_COUNT };

struct edge {
    int ends[2]; /* the caller, and its partner */
    const struct link *link;
};

/* The links that can be judged in one aspect. */
struct inquest {
    struct checkup *checkup;
    enum aspect aspect;
    int edge_count;
    struct edge *edges;
    int64_t norm;
};

struct tally {
    bool is_witness;
    bool has_excuse; /* an end of one of the faulty links was busy */
    int witnesses, accusers;
    const struct edge *example; /* a faulty link to a witness */
};

static bool can_be_judged(const struct inquest *inquest, const struct edge *edge)
{
    const struct exam *caller = &inquest->checkup->exams[edge->ends[0]];
    const struct exam *partner = &inquest->checkup->exams[edge->ends[1]];
    if (caller->stage != EXAM_DONE || partner->stage != EXAM_DONE)
        return false;
    return inquest->aspect == ASPECT_DELIVERY ||
           (edge->link->state == LINK_WORKS && clocks_are_sound(caller->clocks));
}

static void gather_edges(struct inquest *inquest)
{
    const struct checkup *checkup = inquest->checkup;
    inquest->edges = memory_zeroed((size_t)checkup->count * MOST_CALLS, sizeof *inquest->edges);
    for (int node = 0; node < checkup->count; node++) {
        const struct exam *exam = &checkup->exams[node];
        for (const struct link *link = exam->links; link < exam->links + exam->link_count; link++) {
            struct edge edge = {{node, link->partner}, link};
            if (can_be_judged(inquest, &edge))
                inquest->edges[inquest->edge_count++] = edge;
        }
    }
}

static int by_round_trip(const void *first, const void *second)
{
    int64_t a = ((const struct edge *)first)->link->round_trip,
            b = ((const struct edge *)second)->link->round_trip;
    return (a > b) - (a < b);
}

static int by_falling_rate(const void *first, const void *second)
{
    int64_t a = ((const struct edge *)first)->link->rate, b = ((const struct edge *)second)->link->rate;
    return (a < b) - (a > b);
}

/* The best quartile, not the median: among few nodes, one bad node has half of the links. */
static void find_norm(struct inquest *inquest)
{
    bool is_rate = inquest->aspect == ASPECT_RATE;
    if (inquest->edge_count == 0 || (!is_rate && inquest->aspect != ASPECT_ROUND_TRIP))
        return;
    qsort(inquest->edges, inquest->edge_count, sizeof *inquest->edges,
          is_rate ? by_falling_rate : by_round_trip);
    const struct link *quartile = inquest->edges[inquest->edge_count / 4].link;
    inquest->norm = is_rate ? quartile->rate : quartile->round_trip;
}

static bool is_faulty(const struct inquest *inquest, const struct link *link)
{
    int64_t norm = inquest->norm;
    switch (inquest->aspect) {
    case ASPECT_DELIVERY:
        return link->state != LINK_WORKS;
    case ASPECT_ROUND_TRIP:
        return link->round_trip >
               larger(norm * SLOW_TRIP_FACTOR, norm + SLOW_TRIP_MICROSECONDS * MICROSECOND);
    case ASPECT_RATE:
        return link->rate * SLOW_RATE_FACTOR < norm;
    default:
        return llabs(link->skew) - link->round_trip / 2 > SKEW_MILLISECONDS * MILLISECOND;
    }
}

static bool was_busy(const struct inquest *inquest, const struct edge *edge)
{
    const struct exam *exams = inquest->checkup->exams;
    return exam_was_busy(&exams[edge->ends[0]]) || exam_was_busy(&exams[edge->ends[1]]);
}

static struct tally *hear_witnesses(const struct inquest *inquest)
{
    struct tally *tallies = memory_zeroed(inquest->checkup->count, sizeof *tallies);
    const struct edge *end = inquest->edges + inquest->edge_count;
    for (const struct edge *edge = inquest->edges; edge < end; edge++) {
        if (!is_faulty(inquest, edge->link))
            tallies[edge->ends[0]].is_witness = tallies[edge->ends[1]].is_witness = true;
    }
    for (const struct edge *edge = inquest->edges; edge < end; edge++) {
        for (int side = 0; side < 2; side++) {
            struct tally *tally = &tallies[edge->ends[side]];
            if (!tallies[edge->ends[1 - side]].is_witness)
                continue;
            tally->witnesses++;
            if (is_faulty(inquest, edge->link)) {
                tally->accusers++;
                tally->example = edge;
                tally->has_excuse |= was_busy(inquest, edge);
            }
        }
    }
    return tallies;
}

static bool is_blamed(const struct tally *tally)
{
    return tally->accusers >= FEWEST_WITNESSES && 2 * tally->accusers > tally->witnesses;
}

/* `partners` completes "messages to ...". */
static void add_finding(const struct inquest *inquest, const struct fault *fault, int node,
                        const struct link *link, const char *partners)
{
    static const char *const failures[] = {[LINK_SILENT] = "get no answer",
                                           [LINK_BROKEN] = "fail with an error",
                                           [LINK_CORRUPTS] = "arrive with wrong bytes"};
    struct findings *findings = &inquest->checkup->findings[node];
    char normal[64];
    switch (inquest->aspect) {
    case ASPECT_DELIVERY:
        findings_add(findings, fault, "all arrive intact", "messages exchanged with %s %s", partners,
                     failures[link->state]);
        break;
    case ASPECT_ROUND_TRIP:
        findings_add(findings, fault, units_time(inquest->norm).text, "a round trip to %s takes %s", partners,
                     units_time(link->round_trip).text);
        break;
    case ASPECT_RATE:
        findings_add(findings, fault, units_rate(inquest->norm).text,
                     "large messages exchanged with %s move at %s", partners, units_rate(link->rate).text);
        break;
    default:
        snprintf(normal, sizeof normal, "within %d ms", SKEW_MILLISECONDS);
        findings_add(findings, fault, normal, "the real-time clock differs from that of %s by %s", partners,
                     units_time(llabs(link->skew)).text);
    }
}

static const char CARD_CURE[] =
    "keep jobs off the node; the site should look at its card, cable and firewall";

static const struct fault FAULTS[ASPECT_COUNT] = {
    [ASPECT_DELIVERY] = {SEVERITY_BAD, "network-failure", CARD_CURE},
    [ASPECT_ROUND_TRIP] = {SEVERITY_BAD, "slow-network", CARD_CURE},
    [ASPECT_RATE] = {SEVERITY_BAD, "slow-network", CARD_CURE},
    [ASPECT_SKEW] = {SEVERITY_WARNING, "clock-skew", "ask the site to look at the nodes' time service"},
};

static bool is_about_speed(const struct inquest *inquest)
{
    return inquest->aspect == ASPECT_ROUND_TRIP || inquest->aspect == ASPECT_RATE;
}

static void blame(const struct inquest *inquest, int node, const struct tally *tally)
{
    struct fault fault = FAULTS[inquest->aspect];
    if (is_about_speed(inquest) && tally->has_excuse)
        fault = (struct fault){SEVERITY_WARNING, fault.cause,
                               "the nodes were busy: check them when they are idle"};
    char partners[64];
    snprintf(partners, sizeof partners, "%d of %d partners", tally->accusers, tally->witnesses);
    add_finding(inquest, &fault, node, tally->example->link, partners);
}

/* One slow link of a busy node is only noise. */
static void mention(const struct inquest *inquest, const struct edge *edge)
{
    const struct checkup *checkup = inquest->checkup;
    if (is_about_speed(inquest) && was_busy(inquest, edge))
        return;
    struct fault fault = {SEVERITY_WARNING, FAULTS[inquest->aspect].cause,
                          "either end or the path may be at fault: check both beside other nodes"};
    add_finding(inquest, &fault, edge->ends[0], edge->link, checkup->names[edge->ends[1]]);
}

/* Returns how many faulty links have no end to blame. */
static int judge_aspect(struct checkup *checkup, enum aspect aspect)
{
    struct inquest inquest = {.checkup = checkup, .aspect = aspect};
    gather_edges(&inquest);
    find_norm(&inquest);
    struct tally *tallies = hear_witnesses(&inquest);
    for (int node = 0; node < checkup->count; node++) {
        if (is_blamed(&tallies[node]))
            blame(&inquest, node, &tallies[node]);
    }
    int unexplained = 0;
    for (const struct edge *edge = inquest.edges; edge < inquest.edges + inquest.edge_count; edge++) {
        bool has_culprit = is_blamed(&tallies[edge->ends[0]]) || is_blamed(&tallies[edge->ends[1]]);
        if (is_faulty(&inquest, edge->link) && !has_culprit) {
            mention(&inquest, edge);
            unexplained++;
        }
    }
    free(tallies);
    free(inquest.edges);
    return unexplained;
}

bool judgement_of_links(struct checkup *checkup)
{
    int unexplained = judge_aspect(checkup, ASPECT_DELIVERY);
    judge_aspect(checkup, ASPECT_ROUND_TRIP);
    judge_aspect(checkup, ASPECT_RATE);
    judge_aspect(checkup, ASPECT_SKEW);
    return unexplained == 0;
}
