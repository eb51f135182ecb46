#include "launch/agent/agent.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "doctor/check/quick.h"
#include "launch/agent/commissions.h"
#include "launch/agent/crew.h"
#include "launch/agent/feeder.h"
#include "launch/agent/forwarding.h"
#include "launch/agent/gather.h"
#include "launch/agent/herald.h"
#include "launch/agent/joins.h"
#include "launch/agent/memory_watch.h"
#include "launch/agent/node.h"
#include "launch/agent/pmi.h"
#include "launch/agent/sharing.h"
#include "launch/agent/starter.h"
#include "launch/agent/values.h"
#include "launch/agent/waits.h"
#include "launch/descendants.h"
#include "launch/heritage.h"
#include "launch/loop.h"

enum {
    TICK_MILLISECONDS = 50,
    RANKS_PER_TICK = 1024,     /* a larger node is looked at less often */
    LINGER_MILLISECONDS = 400, /* for a `tee` that outlives its rank to pass on the last lines */
};

static enum { STAGE_PREPARING, STAGE_RUNNING, STAGE_DONE } stage;
static const struct machine *machine;
static struct event *tick_timer, *linger_timer;

static _Noreturn void leave(void)
{
    crew_end(ENDING_AT_ONCE);
    descendants_kill(0);
    _exit(0);
}

static void on_close(struct channel *channel)
{
    leave();
}

/* The agent stays, for the values that other nodes may still want. */
static void finish(void)
{
    stage = STAGE_DONE;
    descendants_kill(0);
    if (this_node.board)
        node_report_posted_failure();
    int stopped = crew_stopped_count();
    channel_send(&this_node.channel, FRAME_DONE, &stopped, sizeof stopped);
}

static void stop_lingering(int fd, short what, void *context)
{
    if (gather_was_held_up()) {
        loop_after(linger_timer, LINGER_MILLISECONDS * MILLISECOND);
        return;
    }
    descendants_kill(0);
    gather_finish();
}

static void on_all_ended(void)
{
    linger_timer = loop_timer(stop_lingering, NULL);
    loop_after(linger_timer, LINGER_MILLISECONDS * MILLISECOND);
    gather_await_end(finish);
}

static void on_tick(int fd, short what, void *context)
{
    if (stage == STAGE_DONE)
        return;
    node_report_posted_failure(); /* under a wrapper or a debugger, no exit announces it */
    crew_check_wrapped();
    memory_watch_sample();
    waits_check();
    loop_after(tick_timer, (1 + this_node.rank_count / RANKS_PER_TICK) * TICK_MILLISECONDS * MILLISECOND);
}

static void list_ranks(void)
{
    const struct plan *plan = &this_node.plan;
    this_node.ranks = memory_zeroed(this_node.rank_count, sizeof *this_node.ranks);
    for (int i = 0; i < this_node.rank_count; i++) {
        int number = ranks_at(&this_node.numbers, i);
        this_node.ranks[i] = (struct local_rank){.surveyed_serial = 1,
                                                 .number = number,
                                                 .appnum = plan_appnum(plan, number),
                                                 .slot = &this_node.board->slots[i]};
    }
}

static void take_plan(struct evbuffer *bytes)
{
    struct plan *plan = &this_node.plan;
    if (!plan_decode(bytes, plan))
        error_die(error_new(MPI_ERR_INTERN, "the job's plan reached the agent damaged"));
    this_node.number = plan->first_host;
    this_node.name = plan_host_name(plan, this_node.number);
    node_map_list_ranks(&plan->nodes, this_node.number, plan->size, &this_node.numbers);
    this_node.rank_count = this_node.numbers.size;
    if (this_node.number != plan_forked_host(plan))
        heritage_claim(plan);
}

static struct error *prepare_node(int *failed_rank)
{
    struct error *error = board_create(this_node.rank_count, &this_node.memory_fd, &this_node.board);
    if (error)
        return error;
    this_node.board->agent_pid = getpid();
    this_node.board->survives = this_node.plan.survives;
    board_prepare_to_ring();
    list_ranks();
    pmi_open();
    const char *socket_name = NULL;
    error = herald_open();
    if (!error)
        error = joins_open(&socket_name);
    if (!error)
        error = starter_prepare(socket_name, failed_rank);
    return error ? error : machine_get(&this_node.plan.rules, &machine);
}

static void start_ranks(int other_ranks)
{
    if (stage != STAGE_PREPARING)
        return;
    stage = STAGE_RUNNING;
    starter_place(machine, other_ranks);
    waits_open_desk();
    memory_watch_open();
    tick_timer = loop_timer(on_tick, NULL);
    loop_after(tick_timer, TICK_MILLISECONDS * MILLISECOND);
    crew_start(on_all_ended);
}

static void check_node(void)
{
    struct findings findings = {0};
    quick_check(words_get(&this_node.plan.programs[0].environment, "TMPDIR"), &findings);
    const struct finding *fault = findings_fault(&findings);
    if (!fault)
        return;
    struct node_fault found = {this_node.number, *fault};
    channel_send(&this_node.channel, FRAME_FAULT, &found, sizeof found);
}

static void start_job(void)
{
    int failed_rank = NO_RANK;
    struct error *error = prepare_node(&failed_rank);
    if (error) {
        node_report_launch_error(failed_rank, failure_status_of_error(error, 1), error);
        finish();
    } else if (this_node.plan.start_method == START_FORK) {
        start_ranks(0);
    } else {
        sharing_count(machine, start_ranks); /* so no rank starts unless every host is ready */
    }
}

static void end_job(enum ending ending)
{
    if (stage == STAGE_PREPARING)
        finish();
    else
        crew_end(ending);
}

static void on_frame(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    union {
        int64_t cost;
        int signal, rank;
        enum ending ending;
    } value = {0};
    evbuffer_copyout(body, &value, sizeof value);
    switch (kind) {
    case FRAME_PLAN:
        take_plan(body);
        check_node();
        start_job();
        break;
    case FRAME_INPUT:
        feeder_give(body);
        break;
    case FRAME_OUTPUT_TAKEN:
        gather_note_taken(value.cost);
        break;
    case FRAME_SIGNAL:
    case FRAME_SITE_SIGNAL:
        forwarding_pass_on(kind, value.signal);
        break;
    case FRAME_SURVEY:
        waits_report(body);
        break;
    case FRAME_STATUS:
        desk_answer(body);
        break;
    case FRAME_RELIEF:
        waits_relieve(value.rank);
        break;
    case FRAME_NEWS:
        herald_take_frame(body);
        break;
    case FRAME_SPAWNED:
        commissions_take_frame(body);
        break;
    case FRAME_END:
        end_job(value.ending);
        break;
    case FRAME_FENCE_PASSED:
    case FRAME_PUT:
    case FRAME_ADD:
    case FRAME_GET:
    case FRAME_VALUE:
        values_take_frame(kind, body);
        break;
    default:
        leave();
    }
}

/* A scheduler may signal every process of a job, and the agent has to outlive its ranks' last work. A shell
 * may have had interrupts ignored, which the ranks must not inherit. */
static void shut_out_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
}

void agent_run(int channel_fd)
{
    shut_out_signals();
    setsid(); /* out of reach of the terminal, and of whoever kills the launcher's process group */
    prctl(PR_SET_NAME, "keel-agent");
    descendants_adopt();
    loop_open(LOOP_MANY_DESCRIPTORS);
    this_node.channel = (struct channel){.on_frame = on_frame, .on_close = on_close, .plan = &this_node.plan};
    channel_open(&this_node.channel, loop, channel_fd, channel_fd);
    event_base_dispatch(loop);
    leave();
}
