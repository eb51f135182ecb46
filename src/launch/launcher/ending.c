#include "launch/launcher/ending.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/family/members.h"
#include "launch/launcher/blame.h"
#include "launch/launcher/deaths.h"
#include "launch/launcher/hangs.h"
#include "launch/launcher/outcome.h"
#include "launch/launcher/verdict.h"
#include "launch/launcher/writer.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"
#include "launch/signals.h"

/* How long a job that was told to end waits for a reader that takes none of its last output. */
enum { STALLED_READER_SECONDS = 2 };

/* How long a job that was told to end waits for other hosts that have fallen silent. */
enum { SILENT_HOST_SECONDS = 10 };

/* `timeout` signals its child and then its group, so one signal can arrive twice within this time. */
enum { ECHO_MILLISECONDS = 100 };

static struct {
    const struct plan *plan;
    const struct launch_options *options;
    bool has_started; /* every host is ready for its ranks */
    bool is_done;     /* the agents have said their last */
    enum ending ending;
    int ending_signal; /* the first that was passed on */
    bool has_passed_signal;
    int64_t signalled_at;
    struct event *timeout_timer, *kill_timer, *reader_timer, *silence_timer;
} job;

static bool is_all_done(void)
{
    return job.is_done && members_are_gone();
}

static void leave_loop_if_over(void)
{
    if (is_all_done() && writer_is_idle() && !outcome_is_surveying())
        event_base_loopexit(loop, NULL);
}

/* Passes on the signal or the ending that has waited for a look at where the ranks stand. */
static void act_on_ranks(void)
{
    if (job.ending_signal && !job.has_passed_signal) {
        job.has_passed_signal = true;
        branches_send(FRAME_SIGNAL, &job.ending_signal, sizeof job.ending_signal);
        members_signal(job.ending_signal);
        if (job.has_started && !is_all_done())
            loop_after(job.kill_timer, job.options->kill_after);
    }
    if (job.ending != ENDING_NONE) {
        branches_send(FRAME_END, &job.ending, sizeof job.ending);
        members_end(job.ending);
    }
}

static void on_surveyed(void)
{
    act_on_ranks();
    leave_loop_if_over();
}

static void look_then_act(void)
{
    bool is_urgent = job.ending == ENDING_AT_ONCE || outcome_get()->failure.is_silent;
    if (job.has_started && !job.is_done && !is_urgent && !outcome_get()->failure.is_at_launch)
        outcome_survey(on_surveyed);
    else
        act_on_ranks();
}

static void stop_ranks(enum ending ending)
{
    hangs_close();
    deaths_note_ending();
    if (ending <= job.ending)
        return;
    job.ending = ending;
    if (ending >= ENDING_ALL && job.plan->start_method != START_FORK)
        loop_after(job.silence_timer, SILENT_HOST_SECONDS * SECOND);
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
    loop_after(job.reader_timer, STALLED_READER_SECONDS * SECOND);
}

static void on_family_ending(enum ending ending, bool is_cancelled)
{
    struct failure failure = verdict_on_family();
    /* Otherwise the ranks, who may see a patron's death first, would add a report to its own. */
    failure.is_echo = !is_cancelled;
    outcome_note(&failure);
    stop_ranks(ending);
    if (is_cancelled)
        loop_after(job.reader_timer, STALLED_READER_SECONDS * SECOND);
}

static void on_reader_timer(int fd, short what, void *context)
{
    if (writer_is_idle())
        loop_after(job.reader_timer, STALLED_READER_SECONDS * SECOND);
    else
        event_base_loopbreak(loop);
}

/* Output that is still being written may be what the hosts are waiting for. */
static void on_silence(int fd, short what, void *context)
{
    if (writer_is_idle())
        event_base_loopexit(loop, NULL);
    else
        loop_after(job.silence_timer, SILENT_HOST_SECONDS * SECOND);
}

static void on_timeout(int fd, short what, void *context)
{
    if (!is_all_done())
        cancel_job(verdict_on_timeout(job.options->timeout), ENDING_ALL);
}

static void on_kill_timer(int fd, short what, void *context)
{
    cancel_job(verdict_on_signal(job.ending_signal), ENDING_AT_ONCE);
}

static bool is_answer_to_signal(const struct failure *failure)
{
    bool has_caught_it = failure->backtrace.caught_signal == job.ending_signal;
    bool has_exited_since = job.has_passed_signal && failure_is_exit(failure);
    return job.ending_signal && (has_caught_it || has_exited_since);
}

static void on_any_failure(struct failure failure)
{
    /* A rank that died of the user's signal is not to blame, nor a host whose ssh or srun was sent it too. */
    bool is_consequence = failure.rank == NO_RANK || failure.status == STATUS_SIGNAL_BASE + job.ending_signal;
    if (job.ending_signal && is_consequence) {
        cancel_job(verdict_on_signal(job.ending_signal), ENDING_ALL);
        return;
    }
    enum ending ending = failure.is_after_finalize ? ENDING_UNFINALIZED : ENDING_ALL;
    if (is_answer_to_signal(&failure))
        failure = verdict_on_answer(job.ending_signal, &failure);
    end_job(&failure, ending);
}

void ending_take_failure(struct failure failure)
{
    if (!job.is_done)
        on_any_failure(failure);
}

void ending_take_verdict(const struct failure *failure)
{
    end_job(failure, ENDING_ALL);
}

void ending_note_written(int64_t cost, int reason)
{
    branches_send(FRAME_OUTPUT_TAKEN, &cost, sizeof cost);
    if (evtimer_pending(job.reader_timer, NULL))
        loop_after(job.reader_timer, STALLED_READER_SECONDS * SECOND);
    if (evtimer_pending(job.silence_timer, NULL))
        loop_after(job.silence_timer, SILENT_HOST_SECONDS * SECOND);
    if (reason != 0)
        cancel_job(verdict_on_lost_output(reason), ENDING_ALL);
    leave_loop_if_over();
}

void ending_note_start(void)
{
    job.has_started = true;
    deaths_note_start();
}

void ending_note_done(void)
{
    job.is_done = true;
    deaths_sum_up();
    family_note_done();
    merge_flush();
    leave_loop_if_over();
}

static void on_signal(int fd, short what, void *context)
{
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received)
        return;
    int signal = (int)received.ssi_signo;
    if (signals_is_ending(signal) && job.ending_signal) {
        /* Only a second Ctrl-C means impatience. */
        if (signal == SIGINT && clock_now() - job.signalled_at > ECHO_MILLISECONDS * MILLISECOND)
            loop_after(job.kill_timer, 0);
        return;
    }
    if (signals_is_ending(signal)) {
        job.ending_signal = signal;
        deaths_note_ending();
        blame_note_signal();
        job.signalled_at = clock_now();
        if (is_all_done() || !job.has_started)
            loop_after(job.kill_timer, 0);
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

const struct family_events ending_family_events = {on_any_failure, on_family_ending, leave_loop_if_over};

void ending_open(const struct plan *plan, const struct launch_options *options, const sigset_t *signals)
{
    job.plan = plan;
    job.options = options;
    job.has_started = plan->start_method == START_FORK;
    loop_watch_signals(signals, on_signal);
    job.timeout_timer = loop_timer(on_timeout, NULL);
    job.kill_timer = loop_timer(on_kill_timer, NULL);
    job.reader_timer = loop_timer(on_reader_timer, NULL);
    job.silence_timer = loop_timer(on_silence, NULL);
    if (job.options->timeout > 0)
        loop_after(job.timeout_timer, larger(0, job.options->timeout - job.options->spent));
}

struct course ending_course(void)
{
    return (struct course){job.has_started, job.is_done, job.ending_signal};
}
