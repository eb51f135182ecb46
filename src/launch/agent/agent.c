#include "launch/agent/agent.h"

#include <sys/prctl.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/agent/crew.h"
#include "launch/agent/feeder.h"
#include "launch/agent/gather.h"
#include "launch/agent/joins.h"
#include "launch/agent/node.h"
#include "launch/agent/pmi.h"
#include "launch/agent/relief.h"
#include "launch/agent/starter.h"
#include "launch/descendants.h"
#include "launch/loop.h"

enum {
    TICK_MILLISECONDS = 50,
    RANKS_PER_TICK = 1024,     /* a larger node is looked at less often */
    LINGER_MILLISECONDS = 400, /* for a `tee` that outlives its rank to pass on the last lines */
};

static struct event *tick_timer;

static _Noreturn void leave(void)
{
    crew_end(ENDING_AT_ONCE);
    descendants_kill(0);
    _exit(0);
}

static _Noreturn void finish(void)
{
    descendants_kill(0);
    if (this_node.board)
        node_report_posted_failure();
    int stopped = crew_stopped_count();
    channel_send(&this_node.channel, FRAME_DONE, &stopped, sizeof stopped);
    channel_flush(&this_node.channel);
    _exit(0);
}

static void stop_lingering(int fd, short what, void *context)
{
    descendants_kill(0);
    gather_finish();
}

static void on_all_ended(void)
{
    loop_after(loop_timer(stop_lingering, NULL), LINGER_MILLISECONDS * MILLISECOND);
    gather_await_end(finish);
}

static void on_tick(int fd, short what, void *context)
{
    node_report_posted_failure(); /* under a wrapper or a debugger, no exit announces it */
    crew_check_wrapped();
    relief_check();
    loop_after(tick_timer, (1 + this_node.rank_count / RANKS_PER_TICK) * TICK_MILLISECONDS * MILLISECOND);
}

static void list_ranks(void)
{
    const struct plan *plan = &this_node.plan;
    this_node.ranks = memory_zeroed(this_node.rank_count, sizeof *this_node.ranks);
    for (int i = 0; i < this_node.rank_count; i++) {
        int number = ranks_at(&this_node.numbers, i);
        this_node.ranks[i] = (struct local_rank){
            .number = number, .appnum = plan_appnum(plan, number), .slot = &this_node.board->slots[i]};
    }
}

static struct error *prepare_node(struct evbuffer *encoded_plan)
{
    if (!plan_decode(encoded_plan, &this_node.plan))
        return error_new(MPI_ERR_INTERN, "the job's plan reached the agent damaged");
    this_node.number = this_node.plan.first_host;
    this_node.name = plan_host_name(&this_node.plan, this_node.number);
    node_map_list_ranks(&this_node.plan.nodes, this_node.number, this_node.plan.size, &this_node.numbers);
    this_node.rank_count = this_node.numbers.size;
    const char *socket_name = NULL;
    bool is_crowded = false;
    struct error *error = joins_open(&socket_name);
    if (!error)
        error = starter_prepare(socket_name, &is_crowded);
    if (!error)
        error = board_create(this_node.rank_count, &this_node.memory_fd, &this_node.board);
    if (error)
        return error;
    this_node.board->agent_pid = getpid();
    this_node.board->is_crowded = is_crowded;
    list_ranks();
    pmi_open();
    return NULL;
}

static void start_job(struct evbuffer *encoded_plan)
{
    struct error *error = prepare_node(encoded_plan);
    if (error) {
        struct failure failure = failure_of_launch(1, error);
        node_report_failure(&failure);
        finish();
    }
    tick_timer = loop_timer(on_tick, NULL);
    loop_after(tick_timer, TICK_MILLISECONDS * MILLISECOND);
    crew_start(on_all_ended);
}

static void on_frame(enum frame_kind kind, struct evbuffer *body)
{
    union {
        int64_t cost;
        int signal;
        enum ending ending;
    } value = {0};
    evbuffer_copyout(body, &value, sizeof value);
    switch (kind) {
    case FRAME_PLAN:
        start_job(body);
        break;
    case FRAME_INPUT:
        feeder_give(body);
        break;
    case FRAME_OUTPUT_TAKEN:
        gather_note_taken(value.cost);
        break;
    case FRAME_SIGNAL:
        crew_signal(value.signal);
        break;
    case FRAME_END:
        crew_end(value.ending);
        break;
    default:
        leave();
    }
}

/* A scheduler signals every process of a job, and the agent has to outlive its ranks' last work. A shell may
 * have had interrupts ignored, which the ranks must not inherit. */
static void shut_out_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
}

void agent_run(int read_fd, int write_fd)
{
    shut_out_signals();
    setsid(); /* out of reach of the terminal, and of whoever kills the launcher's process group */
    prctl(PR_SET_NAME, "keel-agent");
    descendants_adopt();
    loop_open(LOOP_MANY_DESCRIPTORS);
    this_node.channel = (struct channel){.on_frame = on_frame, .on_close = leave};
    channel_open(&this_node.channel, loop, read_fd, write_fd);
    event_base_dispatch(loop);
    leave();
}
