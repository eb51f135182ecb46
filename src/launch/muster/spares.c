#include "launch/muster/spares.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "doctor/history/node_name.h"
#include "launch/format.h"
#include "launch/muster/charge.h"
#include "launch/muster/roll_call.h"
#include "launch/planner/planner.h"

enum {
    MOST_SPARES = 256,
    MOST_ROUNDS = 8, /* when spare after spare fails, the fault is hardly theirs */
};

/* In order of preference. */
enum grade { GRADE_FIT, GRADE_SUSPECT, GRADE_OFFENDER, GRADE_FAULTY, GRADE_ABSENT, GRADE_COUNT };

struct candidate {
    enum grade grade;
    struct charge charge;
    bool was_called, is_down, is_chosen;
};

struct muster {
    struct plan plan;             /* has the candidates' hosts, and the way to reach them */
    struct candidate *candidates; /* by node */
    int wanted;
    bool has_reached_another_host;
};

static void choose_best(struct muster *muster)
{
    int vacancies = muster->wanted;
    for (enum grade grade = GRADE_FIT; grade < GRADE_COUNT; grade++) {
        for (int node = 0; node < muster->plan.host_count; node++) {
            if (muster->candidates[node].grade == grade)
                muster->candidates[node].is_chosen = vacancies-- > 0;
        }
    }
}

static void grade_by_history(struct muster *muster)
{
    struct history history = charge_recall(&muster->plan);
    for (int node = 0; node < muster->plan.host_count; node++) {
        const struct node_record *record = history_find(&history, plan_host_name(&muster->plan, node));
        if (!record)
            continue;
        muster->candidates[node].grade = record->standing == NODE_BAD ? GRADE_OFFENDER : GRADE_SUSPECT;
        muster->candidates[node].charge = charge_of_record(record);
    }
    history_clear(&history);
}

/* False if there is no choice to make. */
static bool open_muster(const struct order *order, struct muster *muster)
{
    *muster = (struct muster){.wanted = order->node_count};
    if (!planner_list_candidates(order, MOST_SPARES, &muster->plan))
        return false;
    muster->candidates = memory_zeroed(muster->plan.host_count, sizeof *muster->candidates);
    grade_by_history(muster);
    choose_best(muster);
    return true;
}

static void close_muster(struct muster *muster)
{
    free(muster->candidates);
    plan_clear(&muster->plan);
}

/* A suspect that was next in line is checked although it is passed over, or a lasting fault would never get
 * its second incident. */
static bool is_due(const struct muster *muster, int node)
{
    const struct candidate *candidate = &muster->candidates[node];
    bool is_on_probation = candidate->grade == GRADE_SUSPECT && node < muster->wanted;
    return !candidate->was_called && (candidate->is_chosen || is_on_probation);
}

static void grade_by_attendance(struct muster *muster, struct attendance *host)
{
    struct candidate *candidate = &muster->candidates[host->node];
    candidate->was_called = true;
    muster->has_reached_another_host |= host->has_answered && host->node != muster->plan.own_host;
    if (host->absence) {
        candidate->grade = GRADE_ABSENT;
        candidate->is_down = host->is_down;
        candidate->charge = charge_of_absence(host->absence);
        error_free(host->absence);
    } else if (host->answer.has_fault) {
        candidate->grade = GRADE_FAULTY;
        candidate->charge = charge_of_fault(&host->answer.fault);
    }
}

/* False if every host that is chosen has been called already. */
static bool call_round(struct muster *muster, int64_t deadline)
{
    struct attendance *hosts = memory_zeroed(muster->plan.host_count, sizeof *hosts);
    int count = 0;
    for (int node = 0; node < muster->plan.host_count; node++) {
        if (is_due(muster, node))
            hosts[count++].node = node;
    }
    roll_call(&muster->plan, hosts, count, deadline);
    for (int i = 0; i < count; i++)
        grade_by_attendance(muster, &hosts[i]);
    free(hosts);
    choose_best(muster);
    return count > 0;
}

/* If no host answers, the fault may be this machine's; and a mistyped address looks just like a dead host. */
static bool is_to_blame(const struct muster *muster, int node)
{
    if (!muster->candidates[node].is_down)
        return muster->candidates[node].grade == GRADE_FAULTY;
    return muster->has_reached_another_host && !node_name_is_address(plan_host_name(&muster->plan, node));
}

static void record_faults(const struct muster *muster)
{
    for (int node = 0; node < muster->plan.host_count; node++) {
        if (is_to_blame(muster, node))
            charge_record(&muster->candidates[node].charge, plan_host_name(&muster->plan, node));
    }
}

static void announce_replacements(const struct muster *muster)
{
    int spare = muster->wanted;
    for (int node = 0; node < muster->wanted; node++) {
        const struct candidate *candidate = &muster->candidates[node];
        if (candidate->is_chosen)
            continue;
        while (!muster->candidates[spare].is_chosen)
            spare++;
        format_line("keel: %s takes the place of %s: %s   [%s]", plan_host_name(&muster->plan, spare++),
                    plan_host_name(&muster->plan, node), candidate->charge.text, candidate->charge.cause);
    }
}

static void apply_choice(const struct muster *muster, struct order *order)
{
    announce_replacements(muster);
    for (int node = 0; node < muster->plan.host_count; node++) {
        if (!muster->candidates[node].is_chosen)
            roster_add(&order->excluded, &(struct mention){.name = plan_host_name(&muster->plan, node)});
    }
}

static bool is_past(int64_t deadline)
{
    return deadline != 0 && clock_now() >= deadline;
}

void spares_choose(struct order *order, int64_t deadline)
{
    struct muster muster;
    if (open_muster(order, &muster)) {
        for (int round = 0; round < MOST_ROUNDS && !is_past(deadline); round++) {
            if (!call_round(&muster, deadline))
                break;
        }
        if (!is_past(deadline)) {
            record_faults(&muster);
            apply_choice(&muster, order);
        }
    }
    close_muster(&muster);
}

void spares_foresee(struct order *order)
{
    struct muster muster;
    if (open_muster(order, &muster))
        apply_choice(&muster, order);
    close_muster(&muster);
}
