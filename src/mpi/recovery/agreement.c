#include "mpi/recovery/agreement.h"

static bool is_dead(const struct agreement *agreement, int member)
{
    return member_set_has(&agreement->dead, member);
}

static bool is_root(const struct agreement *agreement)
{
    return agreement->parent == agreement->tree.self;
}

static int find_parent(const struct agreement *agreement)
{
    for (int ancestor = agreement->tree.self; ancestor > 0;) {
        ancestor = (ancestor - 1) / agreement->tree.fan_out;
        if (!is_dead(agreement, ancestor))
            return ancestor;
    }
    int root = 0;
    while (is_dead(agreement, root))
        root++;
    return root;
}

/* Adopts the nearest live descendants of `ancestor`. */
static void adopt_below(struct agreement *agreement, int ancestor)
{
    const struct agreement_tree *tree = &agreement->tree;
    int64_t first = (int64_t)ancestor * tree->fan_out + 1;
    for (int64_t child = first; child < first + tree->fan_out && child < tree->size; child++) {
        if (child == tree->self || is_dead(agreement, (int)child))
            adopt_below(agreement, (int)child);
        else
            member_set_add(&agreement->children, (int)child);
    }
}

static void heal(struct agreement *agreement)
{
    int parent = find_parent(agreement);
    if (parent != agreement->parent) {
        agreement->parent = parent;
        agreement->has_reported = false;
        agreement->has_confirmed = false;
    }
    member_set_clear(&agreement->children);
    adopt_below(agreement, is_root(agreement) ? 0 : agreement->tree.self);
}

static void say(struct agreement *agreement, enum agreement_word word, int to, const struct tally *tally)
{
    struct agreement_message message = {word, agreement->tree.self, to, agreement->ballot, *tally};
    agreement->send(agreement, &message);
}

static void enter_ballot(struct agreement *agreement, int ballot)
{
    agreement->ballot = ballot;
    agreement->has_confirmed = false;
    member_set_clear(&agreement->told);
    member_set_clear(&agreement->confirmed);
}

static void decide(struct agreement *agreement, int informant)
{
    agreement->is_decided = true;
    for (int i = 0; i < agreement->askers.count; i++) {
        int asker = agreement->askers.members[i];
        if (asker != informant && !is_dead(agreement, asker))
            say(agreement, AGREEMENT_COMMITMENT, asker, &(struct tally){0});
    }
}

static void propose(struct agreement *agreement)
{
    if (agreement->ballot == NO_BALLOT)
        tally_merge(&agreement->proposal, &agreement->contributions);
    enter_ballot(agreement, agreement->tree.self);
}

static void pass_proposal_down(struct agreement *agreement)
{
    for (int i = 0; i < agreement->children.count; i++) {
        int child = agreement->children.members[i];
        if (member_set_has(&agreement->told, child))
            continue;
        member_set_add(&agreement->told, child);
        say(agreement, AGREEMENT_PROPOSAL, child, &agreement->proposal);
    }
}

static void report(struct agreement *agreement, bool can_confirm)
{
    if (can_confirm ? agreement->has_confirmed : agreement->has_reported)
        return;
    agreement->has_reported = true;
    agreement->has_confirmed = can_confirm;
    say(agreement, can_confirm ? AGREEMENT_CONFIRMATION : AGREEMENT_REPORT, agreement->parent,
        &agreement->contributions);
}

/* Does all that the present state allows. */
static void advance(struct agreement *agreement)
{
    if (!agreement->has_begun || agreement->is_decided)
        return;
    bool has_all_reports = member_set_covers(&agreement->reported, &agreement->children);
    agreement->is_gathered |= has_all_reports;
    if (!agreement->is_gathered)
        return;

    /* Having gathered as a child is not enough for a root, which has adopted the orphans since. */
    bool can_propose = agreement->ballot != NO_BALLOT || has_all_reports;
    if (is_root(agreement) && agreement->ballot != agreement->tree.self && can_propose)
        propose(agreement);

    bool holds_proposal = agreement->ballot != NO_BALLOT;
    if (holds_proposal)
        pass_proposal_down(agreement);
    bool can_confirm = holds_proposal && member_set_covers(&agreement->confirmed, &agreement->children);
    if (!is_root(agreement))
        report(agreement, can_confirm);
    else if (can_confirm)
        decide(agreement, agreement->tree.self);
}

void agreement_init(struct agreement *agreement,
                    void (*send)(struct agreement *, const struct agreement_message *))
{
    *agreement = (struct agreement){.send = send, .ballot = NO_BALLOT};
}

void agreement_clear(struct agreement *agreement)
{
    tally_clear(&agreement->proposal);
    tally_clear(&agreement->contributions);
    member_set_clear(&agreement->dead);
    member_set_clear(&agreement->children);
    member_set_clear(&agreement->reported);
    member_set_clear(&agreement->askers);
    member_set_clear(&agreement->told);
    member_set_clear(&agreement->confirmed);
}

void agreement_begin(struct agreement *agreement, struct agreement_tree tree,
                     const struct tally *contribution)
{
    agreement->has_begun = true;
    agreement->tree = tree;
    tally_merge(&agreement->contributions, contribution);
    agreement_hear_deaths(agreement, &contribution->failed);
}

void agreement_hear_deaths(struct agreement *agreement, const struct member_set *dead)
{
    member_set_unite(&agreement->dead, dead);
    member_set_unite(&agreement->contributions.failed, dead);
    heal(agreement);
    advance(agreement);
}

static void hear_report(struct agreement *agreement, const struct agreement_message *message)
{
    tally_merge(&agreement->contributions, &message->tally);
    member_set_add(&agreement->reported, message->from);
    if (message->word == AGREEMENT_CONFIRMATION && message->ballot == agreement->ballot)
        member_set_add(&agreement->confirmed, message->from);
}

static void hear_proposal(struct agreement *agreement, const struct agreement_message *message)
{
    if (message->ballot <= agreement->ballot)
        return;
    tally_clear(&agreement->proposal);
    tally_merge(&agreement->proposal, &message->tally);
    enter_ballot(agreement, message->ballot);
}

void agreement_hear(struct agreement *agreement, const struct agreement_message *message)
{
    if (agreement->is_decided) {
        struct agreement_message answer;
        if (agreement_answer_late(message, &answer))
            agreement->send(agreement, &answer);
        return;
    }
    member_set_add(&agreement->askers, message->from);
    if (message->word == AGREEMENT_COMMITMENT)
        decide(agreement, message->from);
    else if (message->word == AGREEMENT_PROPOSAL)
        hear_proposal(agreement, message);
    else
        hear_report(agreement, message);
    advance(agreement);
}

bool agreement_is_early(const struct agreement_message *message)
{
    return message->word == AGREEMENT_REPORT && message->ballot == NO_BALLOT;
}

bool agreement_answer_late(const struct agreement_message *message, struct agreement_message *answer)
{
    *answer =
        (struct agreement_message){.word = AGREEMENT_COMMITMENT, .from = message->to, .to = message->from};
    return message->word != AGREEMENT_COMMITMENT;
}
