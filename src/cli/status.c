/* status.c - `keel status`: finds the user's jobs on this node, and prints where their ranks stand. */
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "launch/desk.h"
#include "launch/format.h"
#include "launch/launcher/wording.h"

enum { ANSWER_SECONDS = 8, MOST_GROUPS_SHOWN = 20 };

static const char HELP[] =
    "Usage: keel status [--json] [JOB]\n"
    "\n"
    "Shows a running job of yours: its ranks, grouped by what they wait for and at which line, and\n"
    "who holds the others up. Run it where `keel run` runs, or on any node of the job. With several\n"
    "jobs it lists them.\n"
    "\n"
    "  JOB      the process id of `keel run`, or the scheduler's job id\n"
    "  --json   print JSON\n"
    "\n"
    "From a login node: srun --overlap --jobid JOB -N1 -n1 keel status JOB, or ssh NODE keel status JOB\n";

/* PBS's "4711.server" also answers to "4711". */
static bool is_named(const struct desk_address *desk, const char *name)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", desk->pid);
    size_t length = strlen(name);
    bool is_job = length > 0 && strncmp(desk->job, name, length) == 0 &&
                  (desk->job[length] == '\0' || desk->job[length] == '.');
    return is_job || strcmp(pid, name) == 0;
}

/* Takes the result of desk_call(). NULL, having said why, if there is no answer. */
static json_t *hear(const struct desk_address *desk, int fd)
{
    if (fd < 0) {
        format_line("keel: cannot reach job %d: %s", desk->pid, strerror(errno));
        return NULL;
    }
    FILE *stream = fdopen(fd, "r");
    memory_required(stream);
    json_t *job = json_loadf(stream, 0, NULL);
    if (!job && ferror(stream) && errno == EAGAIN)
        format_line("keel: job %d gave no answer in %d s; is it suspended?", desk->pid, ANSWER_SECONDS);
    else if (!job)
        format_line("keel: job %d ended before it could answer", desk->pid);
    fclose(stream);
    return job;
}

static int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static void print_heading(const json_t *job)
{
    int size = (int)number_of(job, "size"), nodes = (int)number_of(job, "nodes");
    struct phrase line = {""};
    wording_append(&line, "job %d on %s", (int)number_of(job, "pid"), text_of(job, "host"));
    if (text_of(job, "scheduler_job")[0])
        wording_append(&line, " (scheduler's job %s)", text_of(job, "scheduler_job"));
    wording_append(&line, ": %s, %d %s on %d %s, running for %s", text_of(job, "program"), size,
                   size == 1 ? "rank" : "ranks", nodes, nodes == 1 ? "node" : "nodes",
                   wording_duration(number_of(job, "milliseconds") * MILLISECOND).text);
    puts(line.text);
}

static void print_groups(const json_t *job)
{
    const json_t *groups = json_object_get(job, "groups");
    size_t count = json_array_size(groups);
    for (size_t i = 0; i < count && i < MOST_GROUPS_SHOWN; i++) {
        struct phrase line = {""};
        wording_append(&line, "  %s", text_of(json_array_get(groups, i), "text"));
        puts(line.text);
    }
    if (count > MOST_GROUPS_SHOWN)
        printf("  and %zu smaller groups, which --json shows\n", count - MOST_GROUPS_SHOWN);
    if (count > 0)
        return;
    struct phrase line = {""};
    wording_append(&line,
                   "  no answer from %.200s: the job is still starting, or a node hangs or is out of reach",
                   text_of(job, "unanswered")[0] ? text_of(job, "unanswered") : "some nodes");
    puts(line.text);
}

static void print_text(const json_t *jobs)
{
    size_t count = json_array_size(jobs);
    for (size_t i = 0; i < count; i++)
        print_heading(json_array_get(jobs, i));
    if (count == 1)
        print_groups(json_array_get(jobs, 0));
    else
        puts("`keel status JOB` shows the ranks of one of them");
}

static void print_json(const json_t *jobs)
{
    command_print_json(json_pack("{sO}", "jobs", jobs));
}

static void tell_of_no_job(const char *name)
{
    if (name)
        format_line("keel: you have no job '%.80s' on this node; `keel status` lists those that you have",
                    name);
    else
        format_line("keel: you have no job of `keel run` on this node");
    format_line("  try:    on one of the job's nodes: srun --overlap --jobid JOB -N1 -n1 keel status, or ssh "
                "NODE keel status");
}

static int show(const char *name, void (*print)(const json_t *jobs))
{
    int count = 0, named = 0;
    struct desk_address *desks = desk_list(&count);
    json_t *jobs = json_array();
    for (int i = 0; i < count; i++) {
        if (name && !is_named(&desks[i], name))
            continue;
        int fd = desk_call(desks[i].name, ANSWER_SECONDS);
        if (fd < 0 && errno == ESRCH)
            continue;
        named++;
        json_t *job = hear(&desks[i], fd);
        if (job)
            json_array_append_new(jobs, job);
    }
    bool has_any = json_array_size(jobs) > 0;
    if (has_any || print == print_json)
        print(jobs);
    if (named == 0)
        tell_of_no_job(name);
    json_decref(jobs);
    free(desks);
    return has_any ? 0 : 1;
}

int command_status(char **words)
{
    void (*print)(const json_t *) = print_text;
    const char *name = NULL;
    for (; *words; words++) {
        if (command_is_help_flag(*words)) {
            fputs(HELP, stdout);
            return 0;
        }
        if (strcmp(*words, "--json") == 0) {
            print = print_json;
        } else if (**words == '-' || name) {
            format_line("keel: `keel status` does not take '%.80s'; it takes --json and one job", *words);
            return STATUS_USAGE;
        } else {
            name = *words;
        }
    }
    return show(name, print);
}
