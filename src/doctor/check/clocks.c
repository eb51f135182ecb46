#include "doctor/check/clocks.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "doctor/check/units.h"

enum {
    COARSE_STEP = 2000, /* in nanoseconds. Working counters tick at 1 MHz or faster */
    ATTEMPTS = 3,
    TICKS = 24,
    MOST_READINGS = 1 << 21, /* more than a tick of the kernel's slowest timer, which is 10 ms */
};

static const struct fault BAD_TIMER = {
    SEVERITY_BAD, "bad-node-timer", "keep jobs off the node, and ask the site to look at its clock source"};

static const char *const NAMES[CLOCK_KINDS] = {"monotonic", "real-time"};

int64_t clocks_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static int64_t read_realtime(void)
{
    return clocks_read(CLOCK_REALTIME);
}

static struct clock_facts watch(clock_reader *read)
{
    struct clock_facts facts = {0};
    int ticks = 0, repeats = 0, run = 0, longest_run = 1;
    int64_t last = read();
    for (int readings = 0; readings < MOST_READINGS && ticks < TICKS; readings++) {
        int64_t advance = read() - last;
        last += advance;
        run++;
        if (advance == 0) {
            repeats++;
            continue;
        }
        ticks++;
        longest_run = (int)larger(longest_run, run);
        run = 0;
        if (advance < 0)
            facts.setback = larger(facts.setback, -advance);
        else
            facts.step = facts.step ? smaller(facts.step, advance) : advance;
        if (ticks >= 2 && repeats > ticks && facts.step >= MILLISECOND)
            break; /* every further tick would hold up a launch */
    }
    facts.repeats = 100L * repeats / (repeats + ticks);
    facts.cost = facts.step / longest_run;
    return facts;
}

static bool is_coarse(const struct clock_facts *facts)
{
    return facts->repeats > 50 && facts->step >= COARSE_STEP;
}

static bool is_faulty(const struct clock_facts *facts)
{
    return facts->step == 0 || facts->setback > 0 || is_coarse(facts);
}

struct clock_facts clocks_measure_one(clock_reader *read)
{
    struct clock_facts best = watch(read);
    for (int attempt = 1; attempt < ATTEMPTS && is_faulty(&best); attempt++) {
        struct clock_facts again = watch(read);
        if (!is_faulty(&again) || again.step < best.step)
            best = again;
    }
    return best;
}

void clocks_measure(struct clock_facts facts[CLOCK_KINDS])
{
    facts[MONOTONIC_CLOCK] = clocks_measure_one(clock_now);
    facts[REALTIME_CLOCK] = clocks_measure_one(read_realtime);
}

bool clocks_are_sound(const struct clock_facts facts[CLOCK_KINDS])
{
    return !is_faulty(&facts[MONOTONIC_CLOCK]) && !is_faulty(&facts[REALTIME_CLOCK]);
}

static void accuse(const struct clock_facts *facts, const char *name, struct findings *findings)
{
    if (facts->setback > 0) {
        findings_add(findings, &BAD_TIMER, "never", "the %s clock runs backwards, by up to %s", name,
                     units_time(facts->setback).text);
    } else if (facts->step == 0) {
        findings_add(findings, &BAD_TIMER, "it advances", "the %s clock stands still", name);
    } else {
        char normal[64];
        snprintf(normal, sizeof normal, "under %s", units_time(COARSE_STEP).text);
        findings_add(findings, &BAD_TIMER, normal, "the %s clock advances in steps of %s", name,
                     units_time(facts->step).text);
    }
}

void clocks_judge(const struct clock_facts facts[CLOCK_KINDS], struct findings *findings)
{
    for (int kind = 0; kind < CLOCK_KINDS; kind++) {
        if (is_faulty(&facts[kind])) {
            accuse(&facts[kind], NAMES[kind], findings);
            return;
        }
    }
}
