/* standing_text.c - the groups of standing.h as lines for a person, and as JSON. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/constants.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "doctor/report.h"
#include "launch/launcher/standing.h"
#include "launch/launcher/wording.h"

enum { MOST_RANGES_SHOWN = 6 };

static const struct {
    const char *id, *words;
} activities[] = {
    [ACTIVITY_RUNNING] = {"running", "running"},
    [ACTIVITY_STOPPED] = {"stopped", "stopped by a signal or a debugger"},
    [ACTIVITY_POLLING] = {"polling", "polling"},
    [ACTIVITY_WAITING] = {"waiting", "waiting"},
    [ACTIVITY_STARTING] = {"starting", "running, and yet to get through MPI_Init"},
    [ACTIVITY_FAILING] = {"failing", "failing too"},
    [ACTIVITY_DEAD] = {"dead", "dead"},
    [ACTIVITY_ENDED] = {"ended", "finished"},
    [ACTIVITY_UNKNOWN] = {"unknown", "out of reach"},
};

/* The consecutive ranks from a position on, which it moves past them. */
static struct process_span next_range(const struct ranks *ranks, int *position)
{
    struct process_span range = {ranks_at(ranks, *position), ranks_at(ranks, *position)};
    while (++*position < ranks->size && ranks_at(ranks, *position) == range.last + 1)
        range.last++;
    return range;
}

/* "rank 3", "ranks 0-36,38-5119", "ranks 0,2,4,6,8,10 and 250 more". */
static void add_ranks(struct phrase *phrase, const struct ranks *ranks)
{
    wording_append(phrase, "%s", ranks->size == 1 ? "rank" : "ranks");
    int position = 0;
    for (int shown = 0; position < ranks->size && shown < MOST_RANGES_SHOWN; shown++) {
        struct process_span range = next_range(ranks, &position);
        wording_append(phrase, "%c%d", shown == 0 ? ' ' : ',', range.first);
        if (range.last > range.first)
            wording_append(phrase, "-%d", range.last);
    }
    if (position < ranks->size)
        wording_append(phrase, " and %d more", ranks->size - position);
}

static void add_call(struct phrase *phrase, const struct stand *stand)
{
    const struct wait *wait = &stand->wait;
    bool is_transfer = wait_is_for_transfer(wait);
    wording_append(phrase, " in %s", wording_call(wait, &stand->place).text);
    if (stand->is_uniform && (is_transfer || wait->subject == SUBJECT_COLLECTIVE)) {
        wording_append(phrase, " %s", wording_subject(wait).text);
    } else if ((is_transfer || wait->subject == SUBJECT_WINDOW) && stand->awaited.size > 0) {
        wording_append(phrase, " for ");
        add_ranks(phrase, &stand->awaited);
    }
    bool differ = stand->longest - stand->shortest > larger(SECOND, stand->longest / 10);
    if (stand->longest >= SECOND)
        wording_append(phrase, ", for %s%s", differ ? "up to " : "", wording_duration(stand->longest).text);
    if (wait->near_miss.count > 0)
        wording_append(phrase, "; rank %d has %s", ranks_at(&stand->ranks, 0), wording_near_miss(wait).text);
}

char *standing_describe(const struct stand *stand, enum tense tense)
{
    static const char *const verbs[][2] = {[TENSE_PRESENT] = {"are", "is"}, [TENSE_PAST] = {"were", "was"}};
    struct phrase phrase = {""};
    add_ranks(&phrase, &stand->ranks);
    wording_append(&phrase, " %s %s", verbs[tense][stand->ranks.size == 1],
                   activities[stand->activity].words);
    if (standing_is_in_call(stand->activity)) {
        add_call(&phrase, stand);
    } else if (stand->place.object[0]) {
        char place[PLACE_TEXT_BYTES];
        trace_format_place(&stand->place, place);
        wording_append(&phrase, ", in %s", place);
    }
    if (stand->holds_others_up)
        wording_append(&phrase, ", holding others up");
    return memory_string(phrase.text);
}

static json_t *ranges_of(const struct ranks *ranks)
{
    json_t *ranges = json_array();
    for (int position = 0; position < ranks->size;) {
        struct process_span range = next_range(ranks, &position);
        json_array_append_new(ranges, json_pack("[ii]", range.first, range.last));
    }
    return ranges;
}

static json_t *number_if(bool is_known, json_int_t number)
{
    return is_known ? json_integer(number) : json_null();
}

static json_t *near_miss_of(const struct stand *stand)
{
    const struct wait_near_miss *miss = &stand->wait.near_miss;
    if (miss->count == 0)
        return json_null();
    return json_pack("{si si si sb so}", "rank", ranks_at(&stand->ranks, 0), "sender", miss->process, "tag",
                     miss->tag, "same_communicator",
                     miss->communicator.context == stand->wait.communicator.context, "communicator",
                     report_json_text(miss->communicator.name));
}

static json_t *wait_of(const struct stand *stand)
{
    const struct wait *wait = &stand->wait;
    if (!standing_is_in_call(stand->activity))
        return json_null();
    bool has_peer = stand->is_uniform && wait_is_for_transfer(wait);
    bool names_rank = wait->peer != MPI_ANY_SOURCE && wait->peer != PEER_OF_OTHER_JOB;
    bool has_collective = stand->is_uniform && wait->subject == SUBJECT_COLLECTIVE;
    json_t *object = json_object();
    json_object_set_new(object, "call", report_json_text(wait->call));
    json_object_set_new(object, "communicator", report_json_text(wait->communicator.name));
    json_object_set_new(object, "peer", number_if(has_peer && names_rank, wait->peer));
    json_object_set_new(object, "tag", number_if(has_peer && wait->tag != MPI_ANY_TAG, wait->tag));
    json_object_set_new(object, "sequence", number_if(has_collective, wait->collective.sequence));
    json_object_set_new(object, "root",
                        number_if(has_collective && wait->collective.root >= 0, wait->collective.root));
    json_object_set_new(object, "awaited", ranges_of(&stand->awaited));
    json_object_set_new(object, "shortest_milliseconds", json_integer(stand->shortest / MILLISECOND));
    json_object_set_new(object, "longest_milliseconds", json_integer(stand->longest / MILLISECOND));
    json_object_set_new(object, "near_miss", near_miss_of(stand));
    return object;
}

static json_t *object_of(const struct stand *stand)
{
    char *text = standing_describe(stand, TENSE_PRESENT);
    json_t *object = json_object();
    json_object_set_new(object, "ranks", ranges_of(&stand->ranks));
    json_object_set_new(object, "count", json_integer(stand->ranks.size));
    json_object_set_new(object, "state", json_string(activities[stand->activity].id));
    json_object_set_new(object, "holds_others_up", json_boolean(stand->holds_others_up));
    json_object_set_new(object, "function", report_json_text(stand->place.function));
    json_object_set_new(object, "file", report_json_text(stand->place.file));
    json_object_set_new(object, "line", number_if(stand->place.line > 0, stand->place.line));
    json_object_set_new(object, "wait", wait_of(stand));
    json_object_set_new(object, "text", report_json_text(text));
    free(text);
    return object;
}

json_t *standing_to_json(const struct standing *standing)
{
    json_t *groups = json_array();
    for (int i = 0; i < standing->count; i++)
        json_array_append_new(groups, object_of(&standing->stands[i]));
    return groups;
}
