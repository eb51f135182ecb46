#include "launch/agent/memory_watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "launch/oom.h"

enum {
    SAMPLE_MILLISECONDS = 250,
    RANKS_PER_SAMPLE = 32,
    RECENT_SECONDS = 30, /* a large process takes a while to die; an older kill was somebody else's */
};

static const char MEMBERSHIP[] = "/proc/self/cgroup";
static const char MOUNT[] = "/sys/fs/cgroup";

static struct {
    struct oom_kills older, newer; /* `older` is from one to two times RECENT_SECONDS old */
    int64_t counted_at, sampled_at;
    int next; /* the rank to sample */
} watch;

static struct oom_kills count_kills(void)
{
    return oom_count_kills(MEMBERSHIP, MOUNT, "/proc/vmstat");
}

void memory_watch_open(void)
{
    watch.older = watch.newer = count_kills();
    watch.counted_at = clock_now();
}

/* Without what it shares, which would be counted once for each rank. 0 for a process that is dying. */
static int64_t private_bytes(pid_t pid)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    char *rest = fgets(text, sizeof text, file); /* size, resident, shared, ... */
    fclose(file);
    if (!rest)
        return 0;
    rest += strcspn(rest, " ");
    int64_t resident = strtoll(rest, &rest, 10);
    return (resident - strtoll(rest, NULL, 10)) * sysconf(_SC_PAGESIZE);
}

static void sample_rank(struct local_rank *rank)
{
    if (rank->pid == 0)
        return;
    int64_t bytes = private_bytes(rank->mpi_pid != 0 ? rank->mpi_pid : rank->pid);
    if (bytes > 0)
        rank->held_bytes = bytes;
}

void memory_watch_sample(void)
{
    int64_t now = clock_now();
    if (now - watch.sampled_at < SAMPLE_MILLISECONDS * MILLISECOND)
        return;
    watch.sampled_at = now;
    for (int i = 0; i < smaller(RANKS_PER_SAMPLE, this_node.rank_count); i++) {
        sample_rank(&this_node.ranks[watch.next]);
        watch.next = (watch.next + 1) % this_node.rank_count;
    }
    if (now - watch.counted_at >= RECENT_SECONDS * SECOND) {
        watch.older = watch.newer;
        watch.newer = count_kills();
        watch.counted_at = now;
    }
}

static struct oom_facts gather_facts(const struct local_rank *victim)
{
    struct oom_facts facts = {.before = watch.older,
                              .after = count_kills(),
                              .group_limit = cgroup_memory(MEMBERSHIP, MOUNT),
                              .node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    for (int i = 0; i < this_node.rank_count; i++) {
        const struct local_rank *rank = &this_node.ranks[i];
        if (rank->pid == 0 && rank != victim)
            continue;
        facts.rank_count++;
        facts.held += rank->held_bytes;
        if (rank->held_bytes > facts.most_held) {
            facts.most_held = rank->held_bytes;
            facts.largest_rank = rank->number;
        }
    }
    return facts;
}

void memory_watch_explain(const struct local_rank *rank, struct failure *failure)
{
    struct oom_facts facts = gather_facts(rank);
    oom_explain(&facts, failure);
}
