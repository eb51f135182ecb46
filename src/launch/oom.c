#include "launch/oom.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/numbers.h"
#include "base/text.h"

/* Some schedulers poll a job's memory, and do the killing themselves. */
enum { NEARLY_FULL_PERCENT = 90 };

static int64_t read_kill_count(const char *path)
{
    static const char key[] = "oom_kill ";
    FILE *file = fopen(path, "re");
    if (!file)
        return OOM_UNCOUNTED;
    int64_t count = OOM_UNCOUNTED;
    char line[128];
    while (count == OOM_UNCOUNTED && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) == 0)
            count = strtoll(line + strlen(key), NULL, 10);
    }
    fclose(file);
    return count;
}

/* A kill is counted in the victim's own group, whichever group's limit was reached. */
static void count_in_innermost(const char *directory, bool is_unified, void *context)
{
    int64_t *count = context;
    if (*count != OOM_UNCOUNTED)
        return;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, is_unified ? "memory.events" : "memory.oom_control");
    *count = read_kill_count(path);
}

struct oom_kills oom_count_kills(const char *membership, const char *mount, const char *vmstat)
{
    struct oom_kills kills = {.in_group = OOM_UNCOUNTED, .on_node = read_kill_count(vmstat)};
    cgroup_visit("memory", membership, mount, count_in_innermost, &kills.in_group);
    return kills;
}

static int64_t limit_of(const struct oom_facts *facts)
{
    return smaller(facts->group_limit, facts->node_bytes);
}

/* Why a shortage of memory is likely though not proved, or NULL. */
static const char *ground_for_suspicion(const struct oom_facts *facts)
{
    bool is_group_counted = facts->after.in_group != OOM_UNCOUNTED;
    if (!is_group_counted && facts->after.on_node > facts->before.on_node)
        return "the kernel killed a process on this node for lack of memory at that time";
    if (facts->held >= limit_of(facts) / 100 * NEARLY_FULL_PERCENT)
        return "memory was nearly full, though the kernel counted no kill";
    if (!is_group_counted && facts->after.on_node == OOM_UNCOUNTED)
        return "this kernel does not count its kills, and memory is the usual reason for SIGKILL";
    return NULL;
}

static void describe_memory(const struct oom_facts *facts, struct error *error)
{
    const char *limit =
        facts->group_limit < facts->node_bytes ? "the job's limit on this node is" : "the node has";
    char held[128] = "";
    if (facts->held > 0 && facts->rank_count == 1)
        snprintf(held, sizeof held, "; its one rank held %s at the last look", text_size(facts->held).text);
    else if (facts->held > 0)
        snprintf(held, sizeof held, "; its %d ranks held %s at the last look, rank %d the most (%s)",
                 facts->rank_count, text_size(facts->held).text, facts->largest_rank,
                 text_size(facts->most_held).text);
    snprintf(error->message, sizeof error->message, "%s %s%s", limit, text_size(limit_of(facts)).text, held);
}

static void prescribe(const struct oom_facts *facts, struct error *error)
{
    static const char more[] = "ask for more memory (Slurm's --mem)";
    if (facts->rank_count == 1)
        error_cure(error, "%s, or spread the problem over more nodes", more);
    else if (facts->rank_count > 2 && facts->most_held > facts->held / 2)
        error_cure(error, "see why rank %d holds more than all the others, or %s", facts->largest_rank, more);
    else
        error_cure(error, "fewer ranks per node (--ppn %d), or %s", facts->rank_count / 2, more);
}

void oom_explain(const struct oom_facts *facts, struct failure *failure)
{
    bool is_proved =
        facts->before.in_group != OOM_UNCOUNTED && facts->after.in_group > facts->before.in_group;
    const char *suspicion = is_proved ? NULL : ground_for_suspicion(facts);
    if (!is_proved && !suspicion)
        return;
    snprintf(failure->headline, sizeof failure->headline, "was killed for running out of memory");
    error_cause(&failure->error, "oom-killed");
    describe_memory(facts, &failure->error);
    prescribe(facts, &failure->error);
    failure->is_probable = !is_proved;
    if (suspicion)
        failure_add_evidence(failure, "it died of signal 9 (Killed); %s", suspicion);
}
