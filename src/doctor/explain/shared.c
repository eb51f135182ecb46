/* shared.c - what several jobs have in common. A log that is given twice is one job. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "doctor/explain/explain.h"

struct jobs {
    const struct explanation **list;
    int count;
};

/* What a job may share with others, or NULL. */
typedef const char *trait(const struct explanation *job);

static const char *node_to_blame(const struct explanation *job)
{
    return job->blames_node ? job->report.node : NULL;
}

static const char *node_of_failure(const struct explanation *job)
{
    return job->blames_node ? NULL : job->report.node;
}

static const char *known_cause(const struct explanation *job)
{
    return job->report.certainty == CERTAINTY_UNKNOWN ? NULL : job->report.cause;
}

/* How many jobs have the trait of the one at `first`; 0 if an earlier one has it too. */
static int count_from(struct jobs jobs, int first, trait *trait_of)
{
    const char *value = trait_of(jobs.list[first]);
    int count = 0;
    for (int i = 0; value && i < jobs.count; i++) {
        const char *other = trait_of(jobs.list[i]);
        if (!other || strcasecmp(value, other) != 0)
            continue;
        if (i < first)
            return 0;
        count++;
    }
    return count;
}

static void print_nodes(struct jobs jobs, FILE *stream)
{
    for (int i = 0; i < jobs.count; i++) {
        const char *node = jobs.list[i]->report.node;
        int blamed = count_from(jobs, i, node_to_blame), failed = count_from(jobs, i, node_of_failure);
        if (blamed > 1)
            fprintf(stream,
                    "keel: %s was to blame in %d of %d jobs; submit with `sbatch -x %s`, test it with "
                    "`sbatch -w %s --wrap 'keel check'`\n",
                    node, blamed, jobs.count, node, node);
        if (failed > 1)
            fprintf(stream,
                    "keel: %d of %d jobs failed first on %s, though their logs show no fault of that node\n",
                    failed, jobs.count, node);
    }
}

static void print_causes(struct jobs jobs, FILE *stream)
{
    for (int i = 0; i < jobs.count; i++) {
        int count = count_from(jobs, i, known_cause);
        if (count > 1)
            fprintf(stream, "keel: %d of %d jobs have the cause %s\n", count, jobs.count,
                    jobs.list[i]->report.cause);
    }
}

static bool is_listed(struct jobs jobs, const struct explanation *job)
{
    for (int i = 0; i < jobs.count; i++)
        if (explain_same_log(jobs.list[i], job))
            return true;
    return false;
}

void explain_print_shared(const struct explanation *explanations, int count, FILE *stream)
{
    struct jobs jobs = {.list = memory_zeroed(count + 1, sizeof(struct explanation *))};
    for (int i = 0; i < count; i++)
        if (!is_listed(jobs, &explanations[i]))
            jobs.list[jobs.count++] = &explanations[i];
    print_causes(jobs, stream);
    print_nodes(jobs, stream);
    free(jobs.list);
}
