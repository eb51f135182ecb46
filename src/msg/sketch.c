#include "msg/sketch.h"

#include <stdio.h>
#include <string.h>

#include "base/call_site.h"
#include "base/clock.h"
#include "boot/boot.h"
#include "msg/arrival.h"
#include "transport/jobs.h"

/* A near miss is only a hint, so the search for one is bounded. */
enum { MOST_RECEIVES_COMPARED = 16, MOST_ARRIVALS_COMPARED = 1024 };

int sketch_background_operations;

static struct {
    struct sketch_traits (*traits_of)(struct fate *fate);
    bool is_thorough, is_parting;
    uint64_t last_context; /* that the present sketch has looked up */
} sketch;

void sketch_setup(struct sketch_traits (*traits_of)(struct fate *fate))
{
    sketch.traits_of = traits_of;
}

void sketch_set_parting(bool is_parting)
{
    sketch.is_parting = is_parting;
}

static uint64_t first_context_of(uint64_t context)
{
    return context - context % CONTEXTS_PER_COMM;
}

/* Says whether the program would not live to see an error on the communicator. */
static bool look_up(uint64_t context, struct wait_communicator *communicator)
{
    *communicator = (struct wait_communicator){.context = context};
    struct fate *fate = fate_find(context);
    if (!fate)
        return false;
    struct sketch_traits traits = sketch.traits_of(fate);
    snprintf(communicator->name, sizeof communicator->name, "%s", traits.name ?: "");
    communicator->first_member = fate_first_member(fate);
    communicator->size = fate->local->size + (fate->remote ? fate->remote->size : 0);
    return traits.errors_are_fatal;
}

void sketch_add_context(struct wait *wait, uint64_t context)
{
    context = first_context_of(context);
    if (sketch.is_parting || (wait->has_context && context == sketch.last_context))
        return;
    if (wait->has_context && wait->heeds_everyone)
        return;
    /* Any member could revoke it, and a program that handles errors would then go on. */
    struct wait_communicator communicator;
    if (!look_up(context, &communicator))
        wait->heeds_everyone = true;
    if (!wait->has_context)
        wait->communicator = communicator;
    wait->has_context = true;
    sketch.last_context = context;
}

/* From the right process, and wrong in either its tag or its communicator. */
static bool nearly_matches(const struct arrival *arrival, uint64_t context, int process, int tag)
{
    const struct envelope *envelope = &arrival->entry.envelope;
    bool is_from_peer = process == MPI_ANY_SOURCE || process == arrival->peer->link->process;
    bool is_programs =
        envelope->context % CONTEXTS_PER_COMM == CHANNEL_PROGRAM && envelope->context != CONTEXT_AGREEMENT;
    bool has_tag = tag == MPI_ANY_TAG || tag == envelope->tag;
    return is_from_peer && !jobs_is_foreign(arrival->peer->link->process) && is_programs &&
           has_tag != (envelope->context == context);
}

static bool find_near_miss(struct wait_near_miss *miss, uint64_t context, int process, int tag)
{
    const struct arrival *arrival = arrival_after(NULL);
    for (int i = 0; arrival && i < MOST_ARRIVALS_COMPARED; i++, arrival = arrival_after(arrival)) {
        if (!nearly_matches(arrival, context, process, tag) || miss->count++ > 0)
            continue;
        look_up(arrival->entry.envelope.context, &miss->communicator);
        miss->process = arrival->peer->link->process;
        miss->tag = arrival->entry.envelope.tag;
    }
    return miss->count > 0;
}

static void set_subject(struct wait *wait, enum wait_subject subject, int process, int tag)
{
    wait->subject = subject;
    wait->peer = jobs_is_foreign(process) ? PEER_OF_OTHER_JOB : process;
    wait->tag = tag;
}

void sketch_add_transfer(struct wait *wait, enum wait_subject subject, uint64_t context, int process, int tag)
{
    if (context != first_context_of(context) || context == CONTEXT_AGREEMENT) {
        sketch_add_context(wait, context);
        return;
    }
    if (wait->subject == SUBJECT_OTHER && !wait->has_context)
        set_subject(wait, subject, process, tag);
    sketch_add_context(wait, context);

    /* Of several receives, one with a near miss is the one to show. */
    bool is_compared = wait->operation_count++ < MOST_RECEIVES_COMPARED && subject == SUBJECT_RECEIVE &&
                       sketch.is_thorough && wait->subject != SUBJECT_COLLECTIVE &&
                       wait->near_miss.count == 0;
    if (is_compared && find_near_miss(&wait->near_miss, context, process, tag)) {
        set_subject(wait, subject, process, tag);
        look_up(context, &wait->communicator);
    }
}

void sketch_describe_other_job(struct condition *condition, struct wait *wait)
{
    (void)condition;
    wait->doubt = DOUBT_OTHER_JOB;
}

/* One that has not been in touch yet may be in a communicator all the same. */
static bool is_tied_to(const struct other_job *other)
{
    for (int i = 0; i < other->met.size; i++) {
        const struct peer *peer = peer_peek(ranks_at(&other->met, i));
        if (!peer || !(peer->is_released || peer->is_dead))
            return true;
    }
    return false;
}

static bool is_tied_to_other_job(void)
{
    for (int end = jobs_process_count(); end > job.size;) {
        const struct other_job *other = jobs_owner_of(end - 1);
        if (is_tied_to(other))
            return true;
        end = other->first;
    }
    return false;
}

static bool names_other_job(const struct wait *wait)
{
    for (int i = 0; i < wait->awaited.span_count; i++)
        if (jobs_is_foreign(wait->awaited.spans[i].last))
            return true;
    return false;
}

/* No cycle through another job can be seen, so only time tells one from a partner that is slow. */
static void weigh_other_jobs(struct wait *wait)
{
    bool is_named = names_other_job(wait);
    if (is_named || (wait->heeds_everyone && is_tied_to_other_job()))
        wait->doubt = DOUBT_OTHER_JOB;
    if (is_named || (wait->doubt == DOUBT_OTHER_JOB && wait->awaited.span_count == 0))
        wait->patience = STALLED_AFTER_SECONDS * SECOND;
}

void sketch_draw(struct wait *wait, struct condition *condition, bool is_thorough)
{
    const char *call = sketch.is_parting ? "MPI_Finalize" : call_site.name ?: "";
    memcpy(wait->call, call, strnlen(call, sizeof wait->call - 1));
    wait->return_address = (uintptr_t)call_site_origin();
    wait->subject = sketch.is_parting ? SUBJECT_PARTING : SUBJECT_OTHER;
    sketch.is_thorough = is_thorough;
    if (condition)
        condition->describe(condition, wait);

    bool is_obscure = !wait->has_context && !sketch.is_parting;
    if (is_obscure || !is_thorough || sketch_background_operations > 0 || job.board->survives)
        wait->heeds_everyone = true;
    weigh_other_jobs(wait);
}
