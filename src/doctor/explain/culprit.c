#include "doctor/explain/culprit.h"

#include <string.h>

enum {
    SAME_MESSAGE = 300, /* a place may start so many characters before the cause that it announces */
    TELLING_NAME = 6,   /* a name so long does not end another by chance */
};

/* How surely two lines are about one process. */
enum link { LINK_CONFLICT, LINK_NONE, LINK_NODE, LINK_PROCESS };

/* A name that starts a line may have the end of another line stuck before it. */
static bool ends_with_node(const char *name, const char *node)
{
    size_t whole = strlen(name), part = strlen(node);
    return (whole == part || (whole > part && part >= TELLING_NAME)) &&
           strcasecmp(name + whole - part, node) == 0;
}

static bool is_same_node(const char *one, const char *other)
{
    return ends_with_node(one, other) || ends_with_node(other, one);
}

static enum link link_between(const struct process *one, const struct process *other)
{
    bool have_ranks = one->rank >= 0 && other->rank >= 0;
    bool have_nodes = one->node[0] && other->node[0];
    bool have_pids = one->pid && other->pid;
    if ((have_ranks && one->rank != other->rank) || (have_nodes && !is_same_node(one->node, other->node)) ||
        (have_pids && one->pid != other->pid))
        return LINK_CONFLICT;
    if (have_ranks || have_pids)
        return LINK_PROCESS;
    return have_nodes ? LINK_NODE : LINK_NONE;
}

static bool is_unknown(const struct process *process)
{
    return process->rank < 0 && !process->node[0] && !process->pid;
}

static void learn(struct culprit *culprit, const struct finding *witness)
{
    struct process *known = &culprit->process;
    const struct process *told = &witness->origin.process;
    bool adds_rank = known->rank < 0 && told->rank >= 0, adds_node = !known->node[0] && told->node[0];
    if (adds_rank)
        known->rank = told->rank;
    if (adds_node || ends_with_node(known->node, told->node))
        memcpy(known->node, told->node, sizeof known->node);
    if (!known->pid)
        known->pid = told->pid;
    if ((adds_rank || adds_node) && culprit->witness_count < CULPRIT_MOST_WITNESSES)
        culprit->witnesses[culprit->witness_count++] = witness;
}

static void learn_if_linked(struct culprit *culprit, const struct finding *witness, enum link least)
{
    if (link_between(&culprit->process, &witness->origin.process) >= least)
        learn(culprit, witness);
}

/* Any line may be about the same process. That it is about the same node says something only if the line
 * names a process that failed, and not one that was stopped. */
static void follow_links(struct culprit *culprit, const struct findings *findings,
                         const struct finding *cause)
{
    for (int i = 0; i < findings->count; i++)
        learn_if_linked(culprit, &findings->list[i], LINK_PROCESS);
    for (int i = 0; cause && i < findings->count; i++) {
        const struct rule *rule = findings->list[i].rule;
        if (rule->entry == cause->rule->entry && rule->certainty >= cause->rule->certainty)
            learn_if_linked(culprit, &findings->list[i], LINK_NODE);
    }
    for (int i = 0; i < findings->count; i++)
        if (rule_is(findings->list[i].rule, ENTRY_PLACE))
            learn_if_linked(culprit, &findings->list[i], LINK_NODE);
}

/* Another line of the same cause that tells whose it is. */
static const struct finding *find_repeat(const struct findings *findings, const struct finding *cause,
                                         enum certainty least)
{
    for (int i = 0; cause && i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (finding->rule->entry == cause->rule->entry && finding->rule->certainty >= least &&
            !is_unknown(&finding->origin.process))
            return finding;
    }
    return NULL;
}

/* The first place after the cause, or else the first of all. */
static const struct finding *find_place(const struct findings *findings, const struct finding *cause)
{
    const struct finding *place = NULL;
    for (int i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (!rule_is(finding->rule, ENTRY_PLACE) || is_unknown(&finding->origin.process))
            continue;
        if (!cause || finding->place.end + SAME_MESSAGE > cause->place.start)
            return finding;
        if (!place)
            place = finding;
    }
    return place;
}

static bool names_several_nodes(const struct findings *findings)
{
    const char *first = NULL;
    for (int i = 0; i < findings->count; i++) {
        const char *node = findings->list[i].origin.process.node;
        if (node[0] && first && !is_same_node(node, first))
            return true;
        if (node[0])
            first = node;
    }
    return false;
}

struct culprit culprit_find(const struct findings *findings, struct verdict verdict)
{
    struct culprit culprit = {.process = PROCESS_UNKNOWN};
    const struct finding *cause = verdict.cause;
    if (verdict.report) {
        learn(&culprit, verdict.report);
        return culprit;
    }
    enum blame blame = cause ? cause->rule->entry->blame : BLAME_JOB;
    if (blame == BLAME_NOBODY)
        return culprit;

    const struct finding *place = blame == BLAME_PEER ? NULL : find_place(findings, cause);
    const struct finding *leads[] = {cause, find_repeat(findings, cause, CERTAINTY_CERTAIN), place,
                                     find_repeat(findings, cause, CERTAINTY_PROBABLE)};
    for (size_t i = 0; i < COUNT_OF(leads); i++)
        if (leads[i] && is_unknown(&culprit.process))
            learn(&culprit, leads[i]);
    follow_links(&culprit, findings, cause);

    /* On one node, a line that tells only a rank and one that tells only the node cannot be at odds. */
    if (place && !names_several_nodes(findings)) {
        for (int i = 0; i < findings->count; i++)
            if (rule_is(findings->list[i].rule, ENTRY_PLACE))
                learn_if_linked(&culprit, &findings->list[i], LINK_NONE);
    }
    return culprit;
}

static bool may_be_on_node_of(const struct process *told, const struct process *known)
{
    return told->node[0] ? is_same_node(told->node, known->node) : link_between(told, known) != LINK_CONFLICT;
}

bool culprit_is_beyond_doubt(const struct culprit *culprit, const struct findings *findings,
                             struct verdict verdict)
{
    const struct finding *cause = verdict.cause;
    if (cause == verdict.report)
        return true;
    for (int i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        if (finding->rule->entry == cause->rule->entry &&
            !may_be_on_node_of(&finding->origin.process, &culprit->process))
            return false;
    }
    bool is_linked = link_between(&cause->origin.process, &culprit->process) >= LINK_NODE;
    return verdict.certainty == CERTAINTY_CERTAIN && (is_linked || !names_several_nodes(findings));
}
