#include "doctor/check/exam.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { BUSY_LOAD = 50, BUSY_PREEMPTED = 10, LINK_FIELDS = 5 };

const struct measure exam_measures[] = {
    {"monotonic_step_ns", offsetof(struct exam, clocks[MONOTONIC_CLOCK].step), KEEP_LEAST},
    {"monotonic_setback_ns", offsetof(struct exam, clocks[MONOTONIC_CLOCK].setback), KEEP_LATEST},
    {"monotonic_cost_ns", offsetof(struct exam, clocks[MONOTONIC_CLOCK].cost), KEEP_LEAST},
    {"monotonic_repeats_percent", offsetof(struct exam, clocks[MONOTONIC_CLOCK].repeats), KEEP_LATEST},
    {"realtime_step_ns", offsetof(struct exam, clocks[REALTIME_CLOCK].step), KEEP_LEAST},
    {"realtime_setback_ns", offsetof(struct exam, clocks[REALTIME_CLOCK].setback), KEEP_LATEST},
    {"realtime_cost_ns", offsetof(struct exam, clocks[REALTIME_CLOCK].cost), KEEP_LEAST},
    {"realtime_repeats_percent", offsetof(struct exam, clocks[REALTIME_CLOCK].repeats), KEEP_LATEST},
    {"realtime_jump_ns", offsetof(struct exam, clock_jump), KEEP_LEAST},
    {"cpu_model_digest", offsetof(struct exam, model), KEEP_LATEST},
    {"online_cpus", offsetof(struct exam, online_cpus), KEEP_LATEST},
    {"usable_cpus", offsetof(struct exam, usable_cpus), KEEP_LATEST},
    {"slowest_cpu", offsetof(struct exam, slowest_cpu), KEEP_LATEST},
    {"slowest_cpu_multiplications_per_s", offsetof(struct exam, slowest_speed), KEEP_MOST},
    {"memory_bytes", offsetof(struct exam, memory), KEEP_LATEST},
    {"memory_bytes_per_s", offsetof(struct exam, bandwidth), KEEP_MOST},
    {"stray_load_percent", offsetof(struct exam, stray_load), KEEP_LATEST},
    {"preempted_percent", offsetof(struct exam, preempted), KEEP_MOST},
    {"locked_limit_bytes", offsetof(struct exam, locked_limit), KEEP_LATEST},
    {"descriptor_limit", offsetof(struct exam, descriptor_limit), KEEP_LATEST},
    {"working_directory_errno", offsetof(struct exam, working_error), KEEP_LEAST},
    {"temporary_directory_errno", offsetof(struct exam, temporary_error), KEEP_LEAST},
};

const int exam_measure_count = COUNT_OF(exam_measures);

int64_t exam_value(const struct exam *exam, size_t offset)
{
    return *(const int64_t *)((const char *)exam + offset);
}

static void set_value(struct exam *exam, size_t offset, int64_t value)
{
    *(int64_t *)((char *)exam + offset) = value;
}

bool exam_was_busy(const struct exam *exam)
{
    return exam->stray_load >= BUSY_LOAD || exam->preempted >= BUSY_PREEMPTED;
}

int exam_partners(int node, int node_count, int partners[MOST_CALLS])
{
    const int distances[MOST_CALLS] = {1, node_count / 3, node_count / 2};
    int count = 0, previous = 0;
    for (int i = 0; i < MOST_CALLS; i++) {
        int distance = distances[i];
        if (distance <= previous || 2 * distance > node_count)
            continue;
        previous = distance;
        bool is_called_by_it = 2 * distance == node_count && node >= distance;
        if (!is_called_by_it)
            partners[count++] = (node + distance) % node_count;
    }
    return count;
}

void exam_print_stage(const struct exam *exam, int node, FILE *stream)
{
    for (int i = 0; exam->stage == EXAM_MEASURED && i < exam_measure_count; i++)
        fprintf(stream, "exam %d %s %lld\n", node, exam_measures[i].name,
                (long long)exam_value(exam, exam_measures[i].offset));
    for (int i = 0; exam->stage == EXAM_DONE && i < exam->link_count; i++) {
        const struct link *link = &exam->links[i];
        fprintf(stream, "exam %d link %d %d %lld %lld %lld\n", node, link->partner, link->state,
                (long long)link->round_trip, (long long)link->rate, (long long)link->skew);
    }
    fprintf(stream, "exam %d stage %d\n", node, exam->stage);
    fflush(stream);
}

static bool take_number(const char **text, int64_t *number)
{
    char *end = NULL;
    *number = strtoll(*text, &end, 10);
    bool is_number = end != *text;
    *text = end;
    return is_number;
}

static bool take_word(const char **text, const char *word)
{
    const char *start = *text + strspn(*text, " ");
    size_t length = strlen(word);
    if (strncmp(start, word, length) != 0 || start[length] != ' ')
        return false;
    *text = start + length;
    return true;
}

static bool take_link(struct exam *exam, int count, const char *text)
{
    int64_t fields[LINK_FIELDS];
    for (int i = 0; i < LINK_FIELDS; i++) {
        if (!take_number(&text, &fields[i]))
            return false;
    }
    int64_t partner = fields[0], state = fields[1];
    if (exam->link_count == MOST_CALLS || partner < 0 || partner >= count || state < 0 ||
        state > LINK_CORRUPTS)
        return false;
    exam->links[exam->link_count++] = (struct link){(int)partner, state, fields[2], fields[3], fields[4]};
    return true;
}

bool exam_take_line(struct exam exams[], int count, const char *line)
{
    int64_t node = 0, value = 0;
    if (!take_word(&line, "exam") || !take_number(&line, &node) || node < 0 || node >= count)
        return false;
    if (take_word(&line, "link"))
        return take_link(&exams[node], count, line);
    if (take_word(&line, "stage") && take_number(&line, &value)) {
        exams[node].stage = clamp(value, EXAM_UNHEARD, EXAM_DONE);
        return true;
    }
    for (int i = 0; i < exam_measure_count; i++) {
        if (take_word(&line, exam_measures[i].name) && take_number(&line, &value)) {
            set_value(&exams[node], exam_measures[i].offset, value);
            return true;
        }
    }
    return false;
}

/* Wrong bytes are no noise, so one such message is enough. */
static struct link better_link(struct link first, struct link second)
{
    if (first.state == LINK_CORRUPTS || second.state == LINK_CORRUPTS)
        return first.state == LINK_CORRUPTS ? first : second;
    if (first.state != LINK_WORKS || second.state != LINK_WORKS)
        return first.state == LINK_WORKS ? first : second;
    struct link better = first.round_trip < second.round_trip ? first : second;
    better.rate = larger(first.rate, second.rate);
    return better;
}

void exam_merge(struct exam *kept, const struct exam *again)
{
    if (again->stage < EXAM_MEASURED)
        return;
    struct exam before = *kept;
    *kept = *again;
    if (before.stage < EXAM_MEASURED)
        return;
    for (const struct measure *measure = exam_measures; measure < exam_measures + exam_measure_count;
         measure++) {
        int64_t first = exam_value(&before, measure->offset), second = exam_value(again, measure->offset);
        if (measure->keeping != KEEP_LATEST)
            set_value(kept, measure->offset,
                      measure->keeping == KEEP_LEAST ? smaller(first, second) : larger(first, second));
    }
    for (struct link *link = kept->links; link < kept->links + kept->link_count; link++) {
        for (int i = 0; i < before.link_count; i++) {
            if (before.links[i].partner == link->partner)
                *link = better_link(before.links[i], *link);
        }
    }
}
