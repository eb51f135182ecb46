#include "launch/launcher/launcher.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/settings.h"
#include "launch/family/members.h"
#include "launch/heritage.h"
#include "launch/launcher/blame.h"
#include "launch/launcher/deaths.h"
#include "launch/launcher/hangs.h"
#include "launch/launcher/input.h"
#include "launch/launcher/outcome.h"
#include "launch/launcher/report.h"
#include "launch/launcher/report_file.h"
#include "launch/launcher/scheduler.h"
#include "launch/launcher/signals.h"
#include "launch/launcher/status.h"
#include "launch/launcher/step.h"
#include "launch/launcher/survey.h"
#include "launch/launcher/suspects.h"
#include "launch/launcher/verdict.h"
#include "launch/launcher/writer.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"
#include "launch/relay/healing.h"

/* How long a job that was told to end waits for a reader that takes none of its last output. */
enum { STALLED_READER_SECONDS = 2 };

/* How long a job that was told to end waits for other hosts that have fallen silent. */
enum { SILENT_HOST_SECONDS = 10 };

enum { FAN_OUT = 32 };

/* `timeout` signals its child and then its group, so one signal can arrive twice within this time. */
enum { ECHO_MILLISECONDS = 100 };

static struct {
    struct plan *plan;
    const struct launch_options *options;
    bool has_started; /* every host is ready for its ranks */
    bool is_done;     /* the agents have said their last */
    enum ending ending;
    int ending_signal; /* the first that was passed on */
    bool has_passed_signal;
    int64_t signalled_at;
    struct event *signals, *timeout_timer, *kill_timer, *reader_timer, *silence_timer;
} launcher;

static bool is_all_done(void)
{
    return launcher.is_done && members_are_gone();
}

static void leave_loop_if_over(void)
{
    if (is_all_done() && writer_is_idle() && !outcome_is_surveying())
        event_base_loopexit(loop, NULL);
}

/* Passes on the signal or the ending that has waited for a look at where the ranks stand. */
static void act_on_ranks(void)
{
    if (launcher.ending_signal && !launcher.has_passed_signal) {
        launcher.has_passed_signal = true;
        branches_send(FRAME_SIGNAL, &launcher.ending_signal, sizeof launcher.ending_signal);
        members_signal(launcher.ending_signal);
        if (launcher.has_started && !is_all_done())
            loop_after(launcher.kill_timer, launcher.options->kill_after);
    }
    if (launcher.ending != ENDING_NONE) {
        branches_send(FRAME_END, &launcher.ending, sizeof launcher.ending);
        members_end(launcher.ending);
    }
}

static void on_surveyed(void)
{
    act_on_ranks();
    leave_loop_if_over();
}

static void look_then_act(void)
{
    bool is_urgent = launcher.ending == ENDING_AT_ONCE || outcome_get()->failure.is_silent;
    if (launcher.has_started && !launcher.is_done && !is_urgent && !outcome_get()->failure.is_at_launch)
        outcome_survey(on_surveyed);
    else
        act_on_ranks();
}

static void stop_ranks(enum ending ending)
{
    hangs_close();
    deaths_note_ending();
    if (ending <= launcher.ending)
        return;
    launcher.ending = ending;
    if (ending >= ENDING_ALL && launcher.plan->start_method != START_FORK)
        loop_after(launcher.silence_timer, SILENT_HOST_SECONDS * SECOND);
    look_then_act();
}

static void end_job(const struct failure *failure, enum ending ending)
{
    if (outcome_note(failure))
        family_note_failure(failure);
    stop_ranks(ending);
}

/* The user wants the job gone, which a stalled reader of its output must not prevent. */
static void cancel_job(struct failure failure, enum ending ending)
{
    end_job(&failure, ending);
    members_cancel();
    loop_after(launcher.reader_timer, STALLED_READER_SECONDS * SECOND);
}

static void on_family_ending(enum ending ending, bool is_cancelled)
{
    struct failure failure = verdict_on_family();
    /* Otherwise the ranks, who may see a patron's death first, would add a report to its own. */
    failure.is_echo = !is_cancelled;
    outcome_note(&failure);
    stop_ranks(ending);
    if (is_cancelled)
        loop_after(launcher.reader_timer, STALLED_READER_SECONDS * SECOND);
}

static void on_reader_timer(int fd, short what, void *context)
{
    if (writer_is_idle())
        loop_after(launcher.reader_timer, STALLED_READER_SECONDS * SECOND);
    else
        event_base_loopbreak(loop);
}

/* Output that is still being written may be what the hosts are waiting for. */
static void on_silence(int fd, short what, void *context)
{
    if (writer_is_idle())
        event_base_loopexit(loop, NULL);
    else
        loop_after(launcher.silence_timer, SILENT_HOST_SECONDS * SECOND);
}

static void on_timeout(int fd, short what, void *context)
{
    if (!is_all_done())
        cancel_job(verdict_on_timeout(launcher.options->timeout), ENDING_ALL);
}

static void on_kill_timer(int fd, short what, void *context)
{
    cancel_job(verdict_on_signal(launcher.ending_signal), ENDING_AT_ONCE);
}

static bool is_answer_to_signal(const struct failure *failure)
{
    bool has_caught_it = failure->backtrace.caught_signal == launcher.ending_signal;
    bool has_exited_since = launcher.has_passed_signal && failure_is_exit(failure);
    return launcher.ending_signal && (has_caught_it || has_exited_since);
}

static void on_any_failure(struct failure failure)
{
    /* A rank that died of the user's signal is not to blame, nor a host whose ssh or srun was sent it too. */
    bool is_consequence =
        failure.rank == NO_RANK || failure.status == STATUS_SIGNAL_BASE + launcher.ending_signal;
    if (launcher.ending_signal && is_consequence) {
        cancel_job(verdict_on_signal(launcher.ending_signal), ENDING_ALL);
        return;
    }
    enum ending ending = failure.is_after_finalize ? ENDING_UNFINALIZED : ENDING_ALL;
    if (is_answer_to_signal(&failure))
        failure = verdict_on_answer(launcher.ending_signal, &failure);
    end_job(&failure, ending);
}

static void on_failure(struct failure failure)
{
    if (!launcher.is_done)
        on_any_failure(failure);
}

static void on_written(int64_t cost, int reason)
{
    branches_send(FRAME_OUTPUT_TAKEN, &cost, sizeof cost);
    if (evtimer_pending(launcher.reader_timer, NULL))
        loop_after(launcher.reader_timer, STALLED_READER_SECONDS * SECOND);
    if (evtimer_pending(launcher.silence_timer, NULL))
        loop_after(launcher.silence_timer, SILENT_HOST_SECONDS * SECOND);
    if (reason != 0)
        cancel_job(verdict_on_lost_output(reason), ENDING_ALL);
    leave_loop_if_over();
}

static void note_done(void)
{
    launcher.is_done = true;
    deaths_sum_up();
    family_note_done();
    merge_flush();
    leave_loop_if_over();
}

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
        launcher.has_started = true;
        deaths_note_start();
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
            end_job(&failure, ENDING_ALL);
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
        on_failure(deaths_trace_back(failure));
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
        note_done();
        break;
    default:
        break;
    }
}

static void on_signal(int fd, short what, void *context)
{
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received)
        return;
    int signal = (int)received.ssi_signo;
    if (signals_is_ending(signal) && launcher.ending_signal) {
        /* Only a second Ctrl-C means impatience. */
        if (signal == SIGINT && clock_now() - launcher.signalled_at > ECHO_MILLISECONDS * MILLISECOND)
            loop_after(launcher.kill_timer, 0);
        return;
    }
    if (signals_is_ending(signal)) {
        launcher.ending_signal = signal;
        deaths_note_ending();
        blame_note_signal();
        launcher.signalled_at = clock_now();
        if (is_all_done() || !launcher.has_started)
            loop_after(launcher.kill_timer, 0);
        look_then_act();
        return;
    }
    branches_send(FRAME_SIGNAL, &signal, sizeof signal);
    members_signal(signal);
    if (signal == SIGTSTP) {
        branches_flush();
        raise(SIGSTOP);
    }
}

static void on_step_started(struct error *error)
{
    if (error)
        on_failure(failure_of_launch(1, error));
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
    static const struct family_events events = {on_any_failure, on_family_ending, leave_loop_if_over};
    loop_open(LOOP_ANY_DESCRIPTOR);
    family_open(launcher.plan, launcher.options->kinship, &launcher.options->legacy, &events);
    status_open(launcher.plan);
    branches_open(launcher.plan, plan_forked_host(launcher.plan), on_frame);
    hangs_open(launcher.plan, on_failure);
    deaths_open(launcher.plan, on_failure);
    blame_open(launcher.plan);
    writer_open(on_written);
    merge_open(launcher.options->label_style, launcher.plan->size, launcher.plan->spawn_number);
    launcher.signals = loop_watch_signals(signals, on_signal);
    launcher.timeout_timer = loop_timer(on_timeout, NULL);
    launcher.kill_timer = loop_timer(on_kill_timer, NULL);
    launcher.reader_timer = loop_timer(on_reader_timer, NULL);
    launcher.silence_timer = loop_timer(on_silence, NULL);
    if (launcher.options->timeout > 0)
        loop_after(launcher.timeout_timer, larger(0, launcher.options->timeout - launcher.options->spent));
    suspects_open(launcher.plan);
    reach_hosts();
    event_base_dispatch(loop);
    branches_close();
    step_finish(launcher.has_started && !healing_has_lost_any());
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
        scheduler_review(&outcome->failure, launcher.ending_signal);
    struct report report = report_of_outcome(launcher.plan, outcome);
    family_close(&outcome->failure, &report);
    if (!family_pass_report(&report, outcome->has_failed) && outcome->has_failed)
        print_report(&report);
    int status = report_file_write(&report, outcome->failure.status);
    report_clear(&report);
    blame_close(launcher.is_done);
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
    launcher.has_started = plan->start_method == START_FORK;
    launcher.plan = plan;
    launcher.options = options;
    outcome_open();
    sigset_t signals = signals_block();
    if (plan_forked_host(plan) != NO_HOST)
        branches_fork_agent();
    attend_job(&signals);
    return report_outcome();
}
