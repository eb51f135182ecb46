/* What a node's own measurements say, by themselves and beside those of the others. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "doctor/check/judgement.h"
#include "doctor/check/norms.h"
#include "doctor/check/units.h"

enum {
    COSTLY_READING_NS = 500,
    JUMP_MILLISECONDS = 10,
    STRAY_LOAD_PERCENT = 75,
    LOW_LOCKED_LIMIT = 256 * MIB, /* what a rank and its network library may register by default */
    LOW_DESCRIPTOR_LIMIT = 4096,
};

static struct value_text as_count(int64_t count)
{
    struct value_text result;
    snprintf(result.text, sizeof result.text, "%lld", (long long)count);
    return result;
}

static struct value_text as_size(int64_t bytes)
{
    struct value_text result;
    snprintf(result.text, sizeof result.text, "%s", text_size(bytes).text);
    return result;
}

static struct value_text as_speed(int64_t per_second)
{
    struct value_text result;
    snprintf(result.text, sizeof result.text, "%lld million", (long long)per_second / 1000000);
    return result;
}

static int64_t by_model(const struct exam *exam)
{
    return exam->model;
}

/* What a faulty clock has timed says nothing. */
static int64_t by_model_if_timed(const struct exam *exam)
{
    return clocks_are_sound(exam->clocks) ? exam->model : -1;
}

static int64_t by_model_and_share(const struct exam *exam)
{
    return clocks_are_sound(exam->clocks) ? exam->model << 20 | exam->usable_cpus : -1;
}

/* A value of which a node should have about as much as those like it. */
static const struct comparison {
    size_t offset;
    likeness *key_of;
    int least_percent;
    bool suffers_from_load;
    bool names_processor;
    const char *before, *after; /* the value, in the finding */
    struct value_text (*text)(int64_t value);
    const char *cause, *cure;
} comparisons[] = {
    {offsetof(struct exam, online_cpus), by_model, 100, .before = "only", .after = "processors are online",
     .text = as_count, .cause = "missing-cores", .cure = "keep jobs off the node, and tell the site"},
    {offsetof(struct exam, memory), by_model, 97, .before = "it has", .after = "of memory", .text = as_size,
     .cause = "missing-memory", .cure = "keep jobs off the node; the site should look for a failed module"},
    {offsetof(struct exam, slowest_speed), by_model_if_timed, 60, .names_processor = true, .before = "makes",
     .after = "multiplications a second", .text = as_speed, .cause = "slow-core",
     .cure = "keep jobs off the node; the site should look at its cooling and power limits"},
    {offsetof(struct exam, bandwidth), by_model_and_share, 50, .suffers_from_load = true,
     .before = "memory is copied at", .after = "by all processors together", .text = units_rate,
     .cause = "slow-memory", .cure = "keep jobs off the node; the site should look at its memory modules"},
};

static void add_shortfall(const struct comparison *comparison, const struct exam *exam, struct norm norm,
                          struct findings *findings)
{
    struct fault fault = {SEVERITY_BAD, comparison->cause, comparison->cure};
    if (comparison->suffers_from_load && exam_was_busy(exam))
        fault = (struct fault){SEVERITY_WARNING, comparison->cause,
                               "the node was busy: check it when it is idle"};
    else if (!norm.is_firm)
        fault = (struct fault){SEVERITY_WARNING, comparison->cause, "check it beside more nodes of its kind"};
    char subject[40] = "";
    if (comparison->names_processor)
        snprintf(subject, sizeof subject, "processor %lld ", (long long)exam->slowest_cpu);
    findings_add(findings, &fault, comparison->text(norm.value).text, "%s%s %s %s", subject,
                 comparison->before, comparison->text(exam_value(exam, comparison->offset)).text,
                 comparison->after);
}

static void compare(const struct comparison *comparison, struct checkup *checkup)
{
    struct norm *norms = norms_find(checkup->exams, checkup->count, comparison->offset, comparison->key_of);
    for (int node = 0; node < checkup->count; node++) {
        const struct exam *exam = &checkup->exams[node];
        if (exam_value(exam, comparison->offset) * 100 < norms[node].value * comparison->least_percent)
            add_shortfall(comparison, exam, norms[node], &checkup->findings[node]);
    }
    free(norms);
}

static bool locks_little(const struct exam *exam)
{
    return exam->locked_limit < LOW_LOCKED_LIMIT;
}

static bool opens_few(const struct exam *exam)
{
    return exam->descriptor_limit < LOW_DESCRIPTOR_LIMIT;
}

static bool cannot_work(const struct exam *exam)
{
    return exam->working_error != 0;
}

static bool lacks_temporary(const struct exam *exam)
{
    return exam->temporary_error != 0;
}

/* What most nodes have is the site's set-up or the user's, and avoiding a node would not help. */
static enum severity severity_of(const struct checkup *checkup, bool (*has_it)(const struct exam *exam))
{
    int with = 0, without = 0;
    for (const struct exam *exam = checkup->exams; exam < checkup->exams + checkup->count; exam++) {
        if (exam->stage < EXAM_MEASURED)
            continue;
        with += has_it(exam);
        without += !has_it(exam);
    }
    return with < without ? SEVERITY_BAD : SEVERITY_WARNING;
}

struct setup_faults {
    struct fault locked, descriptors, working, temporary;
};

static struct setup_faults weigh_setup(const struct checkup *checkup)
{
    return (struct setup_faults){
        {severity_of(checkup, locks_little), "memlock-limit",
         "for an RDMA network, raise `ulimit -l`, or LimitMEMLOCK of the daemon that starts jobs"},
        {severity_of(checkup, opens_few), "too-many-open-files",
         "raise `ulimit -Hn`, or LimitNOFILE of the daemon that starts jobs"},
        {severity_of(checkup, cannot_work), "workdir-unusable",
         "see that its file system is mounted, writable and not full"},
        {severity_of(checkup, lacks_temporary), "tmpdir-unusable",
         "clear it, or set TMPDIR to a local directory that is writable"},
    };
}

static const char *reason_of(int64_t error)
{
    return error == ETIMEDOUT ? "its file system does not answer" : strerror((int)error);
}

static void judge_setup(const struct exam *exam, const struct setup_faults *faults, struct findings *findings)
{
    char normal[64];
    if (locks_little(exam)) {
        snprintf(normal, sizeof normal, "%s or more", text_size(LOW_LOCKED_LIMIT).text);
        findings_add(findings, &faults->locked, normal, "locked memory is limited to %s",
                     text_size(exam->locked_limit).text);
    }
    if (opens_few(exam)) {
        snprintf(normal, sizeof normal, "%d or more", LOW_DESCRIPTOR_LIMIT);
        findings_add(findings, &faults->descriptors, normal, "a process may have at most %lld descriptors",
                     (long long)exam->descriptor_limit);
    }
    if (cannot_work(exam))
        findings_add(findings, &faults->working, "writable", "cannot write in the working directory: %s",
                     reason_of(exam->working_error));
    if (lacks_temporary(exam))
        findings_add(findings, &faults->temporary, "writable", "cannot write in the temporary directory: %s",
                     reason_of(exam->temporary_error));
}

static void judge_clocks(const struct exam *exam, struct findings *findings)
{
    static const struct fault costly = {
        SEVERITY_WARNING, "slow-clock",
        "ask the site whether the kernel has changed to a slower clock source"};
    static const struct fault jumpy = {SEVERITY_WARNING, "unsteady-clock",
                                       "ask the site to look at the node's time service"};
    clocks_judge(exam->clocks, findings);
    if (!clocks_are_sound(exam->clocks))
        return;
    char normal[64];
    int64_t cost = exam->clocks[MONOTONIC_CLOCK].cost;
    if (cost >= COSTLY_READING_NS) {
        snprintf(normal, sizeof normal, "under %d ns", COSTLY_READING_NS);
        findings_add(findings, &costly, normal, "reading the clock takes %s", units_time(cost).text);
    }
    if (exam->clock_jump >= JUMP_MILLISECONDS * MILLISECOND)
        findings_add(findings, &jumpy, "no jump", "the real-time clock jumped by %s",
                     units_time(exam->clock_jump).text);
}

static void judge_load(const struct exam *exam, struct findings *findings)
{
    static const struct fault stray = {SEVERITY_WARNING, "stray-load",
                                       "look for leftover processes with `top`, or take whole nodes"};
    if (exam->stray_load >= STRAY_LOAD_PERCENT)
        findings_add(findings, &stray, "none", "other work keeps %lld of %lld processors busy",
                     (long long)(exam->stray_load + 50) / 100, (long long)exam->usable_cpus);
}

void judgement_of_nodes(struct checkup *checkup)
{
    struct setup_faults setup = weigh_setup(checkup);
    for (int node = 0; node < checkup->count; node++) {
        const struct exam *exam = &checkup->exams[node];
        if (exam->stage < EXAM_MEASURED)
            continue;
        judge_clocks(exam, &checkup->findings[node]);
        judge_setup(exam, &setup, &checkup->findings[node]);
        judge_load(exam, &checkup->findings[node]);
    }
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        compare(&comparisons[i], checkup);
}
