#include "tracer/digest.h"

#include <stdio.h>
#include <string.h>

struct walk {
    Dwfl *process;
    const struct stack *stack;
    enum detail detail;
    int next;
};

static bool is_in_support(const struct walk *walk)
{
    return walk->next < walk->stack->depth &&
           !places_is_of_program(dwfl_addrmodule(walk->process, walk->stack->addresses[walk->next]));
}

static void step(struct walk *walk, struct places *places)
{
    uint64_t address = walk->stack->addresses[walk->next++];
    places_find(dwfl_addrmodule(walk->process, address), address, walk->detail, places);
}

static const char *mpi_name(const char *function)
{
    const char *name = function + (function[0] == 'P');
    return strncmp(name, "MPI_", 4) == 0 || strncmp(name, "MPIX_", 5) == 0 ? name : NULL;
}

/* Passes over frames that are not the program's, and stands for them all by the function that it called. */
static struct source_place fold_support(struct walk *walk)
{
    struct source_place entry = {0};
    bool is_mpi = false;
    while (is_in_support(walk)) {
        struct places places;
        step(walk, &places);
        const char *name = mpi_name(places.of[0].function);
        if (name) {
            entry = (struct source_place){0};
            snprintf(entry.function, sizeof entry.function, "%s", name);
            is_mpi = true;
        } else if (!is_mpi) {
            entry = places.of[0];
        }
    }
    return entry;
}

static void append(struct backtrace *backtrace, const struct source_place *place)
{
    if (backtrace->count < BACKTRACE_FRAMES)
        backtrace->frames[backtrace->count++] = *place;
    else
        backtrace->is_cut = true;
}

/* Whether the rest is what starts a thread, or a process: there, the program's _start comes last. */
static bool is_at_bottom(const struct walk *walk)
{
    if (walk->next != walk->stack->depth - 1)
        return walk->next == walk->stack->depth;
    struct walk ahead = *walk;
    struct places places;
    step(&ahead, &places);
    return strcmp(places.of[0].function, "_start") == 0;
}

void digest_stack(Dwfl *process, const struct stack *stack, int first, enum detail detail,
                  struct backtrace *backtrace)
{
    struct walk walk = {process, stack, detail, first};
    struct places places = {0};
    bool has_culprit = false;
    *backtrace = (struct backtrace){0};
    while (walk.next < stack->depth && !places.has_main && !backtrace->is_cut) {
        if (is_in_support(&walk)) {
            struct source_place entry = fold_support(&walk);
            bool is_last = is_at_bottom(&walk);
            if (!is_last || backtrace->count == 0)
                append(backtrace, &entry);
            if (is_last)
                return;
        }
        step(&walk, &places);
        if (!has_culprit && places.of[0].object[0] && backtrace->count < BACKTRACE_FRAMES) {
            backtrace->culprit = backtrace->count;
            has_culprit = true;
        }
        for (int i = 0; i < places.count; i++)
            append(backtrace, &places.of[i]);
    }
}
