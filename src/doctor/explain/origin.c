#include "doctor/explain/origin.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "doctor/history/node_name.h"

enum field { FIELD_RANK, FIELD_PID, FIELD_NODE, FIELD_TIME, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {"rank", "pid", "node", "time"};

struct captures {
    char text[FIELD_COUNT][256];
    size_t position[FIELD_COUNT]; /* of the match that each came from */
};

/* Of two that tell the same field, the later is nearer to the message: the other may be another rank's. */
static void take(struct captures *captures, struct pattern *pattern, size_t position)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (captures->text[field][0] && position <= captures->position[field])
            continue;
        if (pattern_capture(pattern, field_names[field], captures->text[field], sizeof captures->text[field]))
            captures->position[field] = position;
    }
}

/* One that begins inside the message may be the next line's, and so only fills gaps. */
static void take_prefixes(struct captures *captures, const struct passage *passage, const struct rules *rules)
{
    struct span before = {passage->line.start, passage->match.start + 1}, match;
    for (int i = 0; i < rules->rule_count; i++) {
        const struct rule *rule = rules->rules[i];
        if (!rule_is(rule, ENTRY_PREFIX))
            continue;
        if (passage_find_touching(passage, rule, before, &match))
            take(captures, rule->pattern, match.start + 1);
        else if (passage_find_inside(passage, rule, &match))
            take(captures, rule->pattern, 0);
    }
}

static struct stamp read_stamp(const char *text)
{
    static const char *const formats[] = {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%a %b %d %T %Y"};
    if (!text[0])
        return (struct stamp){.kind = STAMP_NONE};
    const char *point = strchr(text, '.');
    double fraction = point ? strtod(point, NULL) : -1;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm parts = {0};
        if (strptime(text, formats[i], &parts))
            return (struct stamp){STAMP_LOCAL, timegm(&parts), fraction};
    }
    char *end = NULL;
    int64_t seconds = strtoll(text, &end, 10);
    return (struct stamp){*end == '\0' || end == point ? STAMP_EPOCH : STAMP_NONE, seconds, fraction};
}

static void set_node(struct process *process, const char *name)
{
    if (node_name_is_valid(name))
        snprintf(process->node, sizeof process->node, "%.63s", node_name_short(name).text);
}

static struct process read_process(const struct captures *captures)
{
    struct process process = PROCESS_UNKNOWN;
    if (captures->text[FIELD_RANK][0])
        process.rank = (int)strtol(captures->text[FIELD_RANK], NULL, 10);
    process.pid = (int)strtol(captures->text[FIELD_PID], NULL, 10);
    set_node(&process, captures->text[FIELD_NODE]);
    return process;
}

struct origin origin_of(const struct passage *passage, const struct rule *rule, const struct rules *rules)
{
    struct captures captures = {0};
    take(&captures, rule->pattern, SIZE_MAX);
    struct process named = read_process(&captures);
    char peer[256];
    bool names_peer = pattern_capture(rule->pattern, "peer", peer, sizeof peer);
    take_prefixes(&captures, passage, rules);

    struct origin origin = {read_process(&captures), read_stamp(captures.text[FIELD_TIME])};
    if (names_peer) {
        origin.process = PROCESS_UNKNOWN;
        set_node(&origin.process, peer);
    } else if (rule->entry->blame == BLAME_PEER || rule->entry->kind == ENTRY_REPORT) {
        origin.process = named;
    }
    return origin;
}

bool stamp_is_before(struct stamp one, struct stamp other)
{
    if (one.kind == STAMP_NONE || one.kind != other.kind)
        return false;
    if (one.seconds != other.seconds)
        return one.seconds < other.seconds;
    return one.fraction >= 0 && one.fraction < other.fraction;
}
