/* Whoever dies and whenever, every survivor decides, and all who decide, dead or alive, decide the same.
 *
 * A member forgets the agreement as soon as it has decided. A dying member loses any tail of what it has
 * sent to each peer, and the others hear of its death at unrelated times. ROUNDS=100 tries that many times
 * more schedules.
 */
#include "mpi/recovery/agreement.h"

#include <string.h>

#include "base/compiler.h"
#include "support/random.h"
#include "support/unit.h"

enum { MOST_MEMBERS = 62, MOST_EVENTS = 8192, MOST_DEATHS = MOST_MEMBERS, FLAG_BITS = 31 };

struct member {
    struct agreement agreement;
    bool is_dead, has_decided;
    struct member_set heard_dead;
    struct tally decision;
    int depth, sent; /* the longest chain of messages behind it; how many it has sent */
};

struct event {
    enum { BEGINNING, MESSAGE, OBITUARY } kind;
    struct agreement_message message; /* of an obituary, `from` is who died */
    int depth;
};

struct death {
    int step, member;
};

struct plot {
    int size, fan_out;
    uint64_t seed;
    int death_count;
    struct death deaths[MOST_DEATHS];
};

static struct member members[MOST_MEMBERS];
static struct event events[MOST_EVENTS];
static int event_count;
static struct random chance;

static int rounds(int usual)
{
    const char *factor = getenv("ROUNDS");
    return factor ? usual * (int)strtol(factor, NULL, 10) : usual;
}

static void add_event(struct event event)
{
    assert_true(event_count < MOST_EVENTS);
    events[event_count++] = event;
}

static struct event take_event(int index)
{
    struct event event = events[index];
    memmove(&events[index], &events[index + 1], (--event_count - index) * sizeof event);
    return event;
}

static void post(struct agreement *agreement, const struct agreement_message *message)
{
    struct member *sender = CONTAINER_OF(agreement, struct member, agreement);
    struct event event = {MESSAGE, *message, sender->depth + 1};
    event.message.tally = (struct tally){0};
    tally_merge(&event.message.tally, &message->tally);
    sender->sent++;
    add_event(event);
}

/* Each member clears a bit of its own, so the decision shows who was counted. */
static int bit_of(int member)
{
    return 1 << member % FLAG_BITS;
}

static void begin(const struct plot *plot, int self)
{
    struct tally mine = {.has_contributors = true, .flags = {~0, ~0}, .context = 1 + self};
    mine.flags[self / FLAG_BITS] = ~bit_of(self);
    mine.failed = members[self].heard_dead;
    mine.acknowledged = members[self].heard_dead;
    agreement_begin(&members[self].agreement, (struct agreement_tree){plot->size, plot->fan_out, self},
                    &mine);
}

static void deliver(struct member *member, const struct event *event)
{
    struct agreement_message answer;
    if (member_set_has(&member->heard_dead, event->message.from))
        return;
    if (event->depth > member->depth)
        member->depth = event->depth;
    if (!member->has_decided) {
        assert_true(member->agreement.has_begun || agreement_is_early(&event->message));
        agreement_hear(&member->agreement, &event->message);
        return;
    }
    assert_false(agreement_is_early(&event->message)); /* it would be kept for ever */
    if (agreement_answer_late(&event->message, &answer))
        post(&member->agreement, &answer);
}

static void happen(const struct plot *plot, const struct event *event)
{
    struct member *member = &members[event->message.to];
    if (member->is_dead)
        return;
    if (event->kind == BEGINNING) {
        begin(plot, event->message.to);
    } else if (event->kind == MESSAGE) {
        deliver(member, event);
    } else {
        member_set_add(&member->heard_dead, event->message.from);
        if (member->agreement.has_begun && !member->has_decided)
            agreement_hear_deaths(&member->agreement, &member->heard_dead);
    }
    if (member->agreement.is_decided && !member->has_decided) {
        member->has_decided = true;
        tally_merge(&member->decision, &member->agreement.proposal);
        agreement_clear(&member->agreement);
    }
}

static bool share_a_channel(const struct event *one, const struct event *other)
{
    return one->kind == MESSAGE && other->kind == MESSAGE && one->message.from == other->message.from &&
           one->message.to == other->message.to;
}

static void take_step(const struct plot *plot)
{
    int chosen = random_below(&chance, event_count);
    int oldest = 0;
    while (oldest < chosen && !share_a_channel(&events[oldest], &events[chosen]))
        oldest++;
    struct event event = take_event(oldest);
    happen(plot, &event);
    tally_clear(&event.message.tally);
}

static void kill_member(const struct plot *plot, int victim)
{
    if (members[victim].is_dead)
        return;
    members[victim].is_dead = true;
    bool is_cut[MOST_MEMBERS] = {false};
    for (int i = 0; i < event_count; i++) {
        const struct agreement_message *message = &events[i].message;
        if (events[i].kind != MESSAGE || message->from != victim)
            continue;
        is_cut[message->to] |= random_below(&chance, 2);
        if (is_cut[message->to]) {
            struct event lost = take_event(i--);
            tally_clear(&lost.message.tally);
        }
    }
    for (int member = 0; member < plot->size; member++)
        add_event((struct event){.kind = OBITUARY, .message = {.from = victim, .to = member}});
}

static bool are_equal(const struct member_set *one, const struct member_set *other)
{
    return one->count == other->count && member_set_covers(one, other);
}

static bool is_valid(const struct plot *plot, const struct tally *decision)
{
    for (int member = 0; member < plot->size; member++) {
        bool is_counted = !(decision->flags[member / FLAG_BITS] & bit_of(member));
        if (member_set_has(&decision->failed, member) ? !members[member].is_dead : !is_counted)
            return false;
        if (is_counted && !members[member].agreement.has_begun)
            return false;
    }
    return member_set_covers(&decision->failed, &decision->acknowledged);
}

static const char *find_fault(const struct plot *plot)
{
    const struct tally *first = NULL;
    for (int i = 0; i < plot->size; i++) {
        const struct tally *decision = &members[i].decision;
        if (!members[i].has_decided && !members[i].is_dead)
            return "a survivor has not decided";
        if (!members[i].has_decided)
            continue;
        first = first ? first : decision;
        if (memcmp(first->flags, decision->flags, sizeof first->flags) != 0 ||
            first->context != decision->context || !are_equal(&first->failed, &decision->failed) ||
            !are_equal(&first->acknowledged, &decision->acknowledged))
            return "two decisions differ";
    }
    return !first || is_valid(plot, first) ? NULL : "the decision miscounts a member";
}

/* Returns the number of steps. */
static int play(const struct plot *plot)
{
    chance.state = plot->seed;
    for (int i = 0; i < plot->size; i++) {
        members[i] = (struct member){0};
        agreement_init(&members[i].agreement, post);
        add_event((struct event){.kind = BEGINNING, .message = {.to = i}});
    }
    int step = 0;
    for (; event_count > 0; step++) {
        for (int i = 0; i < plot->death_count; i++) {
            if (plot->deaths[i].step == step)
                kill_member(plot, plot->deaths[i].member);
        }
        take_step(plot);
    }
    const char *fault = find_fault(plot);
    if (fault)
        fail_msg("%s: %d members, %d deaths, SEED=%d", fault, plot->size, plot->death_count,
                 (int)test_seed());
    for (int i = 0; i < plot->size; i++) {
        agreement_clear(&members[i].agreement);
        tally_clear(&members[i].decision);
        member_set_clear(&members[i].heard_dead);
    }
    return step;
}

/* Plays the plot, then again with each member dying at each later step, and so on for `more` deaths. */
static void sweep(struct plot *plot, int more)
{
    int steps = play(plot);
    if (more == 0)
        return;
    int first_step = plot->death_count > 0 ? plot->deaths[plot->death_count - 1].step : 0;
    struct death *death = &plot->deaths[plot->death_count++];
    for (death->step = first_step; death->step < steps; death->step++) {
        for (death->member = 0; death->member < plot->size; death->member++)
            sweep(plot, more - 1);
    }
    plot->death_count--;
}

static void sweep_sizes(int largest, int deaths, int schedules)
{
    struct random seeds = {test_seed()};
    for (int size = 1; size <= largest; size++) {
        for (int schedule = 0; schedule < rounds(schedules); schedule++) {
            sweep(&(struct plot){.size = size, .fan_out = 2, .seed = random_next(&seeds)}, deaths);
            sweep(&(struct plot){.size = size, .fan_out = 4, .seed = random_next(&seeds)}, deaths);
        }
    }
}

TEST(any_one_of_up_to_six_may_die_at_any_step)
{
    sweep_sizes(6, 1, 20);
}

TEST(any_two_of_up_to_six_may_die_at_any_steps)
{
    sweep_sizes(6, 2, 1);
}

TEST(any_three_of_up_to_four_may_die_at_any_steps)
{
    sweep_sizes(4, 3, 1);
}

TEST(any_number_may_die_in_larger_trees)
{
    struct random random = {test_seed()};
    for (int round = 0; round < rounds(4000); round++) {
        struct plot plot = {.size = random_between(&random, 5, round % 20 ? 14 : MOST_MEMBERS)};
        plot.fan_out = random_between(&random, 2, 4);
        plot.seed = random_next(&random);
        plot.death_count = random_below(&random, plot.size);
        bool takes_the_roots = random_below(&random, 2);
        for (int i = 0, step = 0; i < plot.death_count; i++) {
            step += random_below(&random, 4 * plot.size);
            plot.deaths[i] = (struct death){step, takes_the_roots ? i : random_below(&random, plot.size)};
        }
        play(&plot);
    }
}

TEST(without_deaths_four_waves_cross_a_shallow_tree)
{
    enum { FAN_OUT = 4, LEVELS_BELOW_ROOT = 3, WAVES = 4 };
    int steps = play(&(struct plot){.size = MOST_MEMBERS, .fan_out = FAN_OUT, .seed = test_seed()});
    assert_int_equal(steps, MOST_MEMBERS + WAVES * (MOST_MEMBERS - 1));
    for (int i = 0; i < MOST_MEMBERS; i++) {
        assert_in_range(members[i].depth, 1, WAVES * LEVELS_BELOW_ROOT);
        assert_in_range(members[i].sent, 1, 2 * (FAN_OUT + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_one_of_up_to_six_may_die_at_any_step),
        cmocka_unit_test(any_two_of_up_to_six_may_die_at_any_steps),
        cmocka_unit_test(any_three_of_up_to_four_may_die_at_any_steps),
        cmocka_unit_test(any_number_may_die_in_larger_trees),
        cmocka_unit_test(without_deaths_four_waves_cross_a_shallow_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
