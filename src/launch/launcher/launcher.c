#include "launch/launcher/launcher.h"

#include <poll.h>
#include <stdlib.h>

#include "base/settings.h"
#include "launch/heritage.h"
#include "launch/launcher/blame.h"
#include "launch/launcher/deaths.h"
#include "launch/launcher/ending.h"
#include "launch/launcher/hangs.h"
#include "launch/launcher/input.h"
#include "launch/launcher/outcome.h"
#include "launch/launcher/report.h"
#include "launch/launcher/report_file.h"
#include "launch/launcher/scheduler.h"
#include "launch/launcher/status.h"
#include "launch/launcher/step.h"
#include "launch/launcher/survey.h"
#include "launch/launcher/suspects.h"
#include "launch/launcher/verdict.h"
#include "launch/launcher/writer.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"
#include "launch/relay/healing.h"
#include "launch/signals.h"

enum { FAN_OUT = 32 };

static struct {
    struct plan *plan;
    const struct launch_options *options;
} launcher;

static void take_output(struct evbuffer *body)
{
    struct piece_header header;
    evbuffer_remove(body, &header, sizeof header);
    int64_t cost = piece_cost((int64_t)evbuffer_get_length(body));
    if (merge_admit(&header))
        merge_add(&header, body);
    else
        branches_send(FRAME_OUTPUT_TAKEN, &cost, sizeof cost);
}

static void on_frame(enum frame_kind kind, struct evbuffer *body)
{
    struct node_loss loss;
    struct node_fault fault;
    struct first_rank first;
    struct join_notice notice;
    struct failure failure;
    switch (kind) {
    case FRAME_INPUT_WANTED:
        input_forward_block();
        break;
    case FRAME_OUTPUT:
        take_output(body);
        break;
    case FRAME_FENCE:
        ending_note_start();
        if (!deaths_include_all()) /* the dead enter each fence at once, and would pass for ever */
            branches_send(FRAME_FENCE_PASSED, NULL, 0);
        break;
    case FRAME_SURVEY_WANTED:
        hangs_request_survey();
        break;
    case FRAME_STATUS_WANTED:
        status_request();
        break;
    case FRAME_WAITS:
        survey_evaluate(body);
        break;
    case FRAME_FIRST_RANK:
        evbuffer_remove(body, &first, sizeof first);
        deaths_note_conduct(first);
        if (verdict_on_conduct(first, &failure))
            ending_take_verdict(&failure);
        break;
    case FRAME_NOTICE:
        evbuffer_remove(body, &notice, sizeof notice);
        merge_add_notice(notice.words);
        break;
    case FRAME_FAULT:
        evbuffer_remove(body, &fault, sizeof fault);
        suspects_note_fault(&fault);
        break;
    case FRAME_FAILURE:
        evbuffer_remove(body, &failure, sizeof failure);
        blame_note_failure(&failure);
        ending_take_failure(deaths_trace_back(failure));
        break;
    case FRAME_NEWS:
    case FRAME_DEATH:
    case FRAME_PARTED:
        deaths_take_frame(kind, body);
        break;
    case FRAME_NODE_LOST:
        evbuffer_remove(body, &loss, sizeof loss);
        blame_note_lost_node(&loss);
        deaths_note_lost_node(loss.node, &loss.failure);
        break;
    case FRAME_SPAWN:
    case FRAME_ARRIVED:
        family_take_frame(kind, body);
        break;
    case FRAME_DONE:
        evbuffer_remove(body, &outcome_get()->stopped_count, sizeof(int));
        ending_note_done();
        break;
    default:
        break;
    }
}

static void on_step_started(struct error *error)
{
    if (error)
        ending_take_failure(failure_of_launch(1, error));
    else
        branches_dial();
}

static void reach_hosts(void)
{
    if (launcher.plan->start_method == START_FORK || launcher.plan->start_method == START_SSH)
        branches_dial();
    else
        step_start(launcher.plan, on_step_started);
}

static void attend_job(const sigset_t *signals)
{
    loop_open(LOOP_ANY_DESCRIPTOR);
    family_open(launcher.plan, launcher.options->kinship, &launcher.options->legacy, &ending_family_events);
    status_open(launcher.plan);
    branches_open(launcher.plan, plan_forked_host(launcher.plan), on_frame);
    hangs_open(launcher.plan, ending_take_failure);
    deaths_open(launcher.plan, ending_take_failure);
    blame_open(launcher.plan);
    writer_open(ending_note_written);
    merge_open(launcher.options->label_style, launcher.plan->size, launcher.plan->spawn_number);
    ending_open(launcher.plan, launcher.options, signals);
    suspects_open(launcher.plan);
    reach_hosts();
    event_base_dispatch(loop);
    branches_close();
    step_finish(ending_course().has_started && !healing_has_lost_any());
}

static void print_report(const struct report *report)
{
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT};
    bool would_block = !writer_is_idle() && poll(&errors, 1, 0) != 1;
    if (would_block || outcome_get()->failure.is_silent)
        return;
    if (merge_is_error_line_open())
        fputc('\n', stderr);
    report_print(report, stderr);
}

/* Returns the job's exit status. */
static int report_outcome(void)
{
    struct outcome *outcome = outcome_get();
    if (outcome->has_failed)
        scheduler_review(&outcome->failure, ending_course().signal);
    struct report report = report_of_outcome(launcher.plan, outcome);
    family_close(&outcome->failure, &report);
    if (!family_pass_report(&report, outcome->has_failed) && outcome->has_failed)
        print_report(&report);
    int status = report_file_write(&report, outcome->failure.status);
    report_clear(&report);
    blame_close(ending_course().is_done);
    standing_free(&outcome->standing);
    family_leave(status);
    return status;
}

/* The variable lets a test make a deep tree of a few hosts. */
static int choose_fan_out(void)
{
    const char *stated = getenv("KEEL_JOB_FAN_OUT");
    return stated ? (int)clamp(strtol(stated, NULL, 10), 1, FAN_OUT) : FAN_OUT;
}

int launcher_run(struct plan *plan, const struct launch_options *options)
{
    plan->fan_out = choose_fan_out();
    plan->silence_seconds = (int)settings.silence_seconds;
    heritage_record(plan);
    launcher.plan = plan;
    launcher.options = options;
    outcome_open();
    sigset_t signals = signals_block();
    if (plan_forked_host(plan) != NO_HOST)
        branches_fork_agent();
    attend_job(&signals);
    return report_outcome();
}
