#include "launch/launcher/status.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "doctor/report.h"
#include "launch/launcher/standing.h"
#include "launch/planner/hostlist.h"
#include "launch/planner/planner.h"
#include "launch/relay/branches.h"
#include "launch/relay/tally.h"

enum { SURVEY_SECONDS = 4 };

static struct {
    const struct plan *plan;
    int64_t started_at;
    bool is_under_way;
} status;

static json_t *describe_silence(void)
{
    const char **names = memory_zeroed(status.plan->host_count, sizeof *names);
    int count = 0;
    for (int node = 0; node < status.plan->host_count; node++)
        if (tally_awaits(node))
            names[count++] = plan_host_name(status.plan, node);
    char *list = count > 0 ? hostlist_fold(names, count) : NULL;
    json_t *text = list ? report_json_text(list) : json_null();
    free(list);
    free(names);
    return text;
}

static json_t *describe_job(const struct standing *standing)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    json_t *job = json_object();
    json_object_set_new(job, "pid", json_integer(getpid()));
    json_object_set_new(job, "host", report_json_text(host));
    json_object_set_new(job, "scheduler_job", report_json_text(planner_scheduler_job()));
    json_object_set_new(job, "program", report_json_text(basename(status.plan->programs[0].path)));
    json_object_set_new(job, "size", json_integer(status.plan->size));
    json_object_set_new(job, "nodes", json_integer(status.plan->host_count));
    json_object_set_new(job, "milliseconds", json_integer((clock_now() - status.started_at) / MILLISECOND));
    json_object_set_new(job, "groups", standing_to_json(standing));
    json_object_set_new(job, "unanswered", describe_silence());
    return job;
}

static void answer(struct standing standing, void *context)
{
    json_t *job = describe_job(&standing);
    char *text = json_dumps(job, JSON_COMPACT);
    memory_required(text);
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, text, strlen(text));
    desk_answer(body);
    branches_send(FRAME_STATUS, text, strlen(text));
    evbuffer_free(body);
    free(text);
    json_decref(job);
    standing_free(&standing);
    status.is_under_way = false;
}

void status_request(void)
{
    if (!status.is_under_way)
        standing_take(-1, SURVEY_SECONDS * SECOND, answer, NULL);
    status.is_under_way = true;
}

void status_open(struct plan *plan)
{
    status.plan = plan;
    status.started_at = clock_now();
    desk_make_name(planner_scheduler_job(), plan->desk_name);
    desk_open(plan->desk_name, status_request);
}
