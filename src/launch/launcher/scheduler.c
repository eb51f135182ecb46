#include "launch/launcher/scheduler.h"

#include <ctype.h>
#include <event2/buffer.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "launch/relay/tool.h"

enum {
    ANSWER_SECONDS = 2,
    /* Slurm's --signal comes a minute before the end, or up to a minute sooner, and PBS counts a job's time
     * every two minutes. */
    NEAR_END_SECONDS = 150,
    UNKNOWN_TIME = -1,
};

/* What a scheduler says of our job. */
struct account {
    const char *scheduler, *job, *longer_limit, *requeue;
    int64_t used, limit; /* in seconds, or UNKNOWN_TIME */
    bool has_answered, has_timed_out, is_preempted, is_cancelled;
};

/* A user's defaults for squeue would hide the job, or change how its times are written. */
static const char *const squeue_variables[] = {"SQUEUE_*", "SLURM_TIME_FORMAT=*"};

static void listen_until(int talk, int64_t deadline, void (*on_line)(const char *line, void *context),
                         struct account *account)
{
    struct evbuffer *heard = evbuffer_new();
    while (tool_listen(talk, heard, on_line, account) && clock_now() < deadline)
        poll(&(struct pollfd){.fd = talk, .events = POLLIN}, 1,
             (int)larger((deadline - clock_now()) / MILLISECOND, 1));
    evbuffer_free(heard);
}

/* Reads the lines that the command prints in time. Those of qstat list every node. */
static void ask(char *const command[], void (*on_line)(const char *line, void *context),
                struct account *account)
{
    struct words words = words_from_vector(command);
    struct words environment = words_from_vector(environ);
    words_drop_matching(&environment, squeue_variables, COUNT_OF(squeue_variables));
    struct tool tool = {0};
    struct error *error = tool_start(&tool, &words, &environment);
    if (!error) {
        int64_t deadline = clock_now() + ANSWER_SECONDS * SECOND;
        listen_until(tool.talk, deadline, on_line, account);
        tool_finish(&tool, deadline);
        close(tool.talk);
    }
    error_free(error);
    words_clear(&words);
    words_clear(&environment);
}

/* Reads "[days-][hours:]minutes:seconds". */
static int64_t read_duration(const char *text)
{
    if (!text || !isdigit((unsigned char)text[0]))
        return UNKNOWN_TIME;
    char *rest = NULL;
    int64_t total = strtol(text, &rest, 10) % INT32_MAX;
    for (int part = 0; part < 3 && (*rest == '-' || *rest == ':'); part++) {
        total *= *rest == '-' ? 24 : 60;
        total += strtol(rest + 1, &rest, 10) % INT32_MAX;
    }
    return total;
}

/* While a job's processes are signalled its state is COMPLETING, whatever the reason. */
static void read_squeue_line(const char *line, void *context)
{
    struct account *account = context;
    char job[32];
    char state[32];
    char used[32];
    char limit[32];
    char preempted_at[32];
    char reason[32];
    int count = sscanf(line, "%31s %31s %31s %31s %31s %31s", job, state, used, limit, preempted_at, reason);
    if (count != 6 || strcmp(job, account->job) != 0) /* an array's number stands for all its jobs */
        return;
    account->has_answered = true;
    account->used = read_duration(used);
    account->limit = read_duration(limit);
    account->has_timed_out = strcmp(reason, "TimeLimit") == 0 || strcmp(state, "TIMEOUT") == 0;
    account->is_preempted = isdigit((unsigned char)preempted_at[0]) || strcmp(state, "PREEMPTED") == 0;
    account->is_cancelled = strcmp(state, "COMPLETING") == 0 || strcmp(state, "CANCELLED") == 0;
}

/* Slurm sets these from 23.02 on. They miss a limit that was raised later, but a container has no squeue. */
static void read_slurm_variables(struct account *account)
{
    const char *start = getenv("SLURM_JOB_START_TIME");
    const char *end = getenv("SLURM_JOB_END_TIME");
    if (!start || !end)
        return;
    int64_t started_at = clamp(strtoll(start, NULL, 10), 0, UINT32_MAX);
    account->limit = clamp(strtoll(end, NULL, 10), 0, UINT32_MAX) - started_at;
    account->used = time(NULL) - started_at;
}

static struct account ask_slurm(char *job)
{
    struct account account = {
        "Slurm", job, "--time", "--requeue", .used = UNKNOWN_TIME, .limit = UNKNOWN_TIME};
    read_slurm_variables(&account);
    ask((char *[]){"squeue", "--noheader", "--states=all", "--jobs", job,
                   "--Format=JobID,State,TimeUsed,TimeLimit,PreemptTime:24,Reason", NULL},
        read_squeue_line, &account);
    return account;
}

static void read_pbs_duration(const char *line, const char *label, int64_t *seconds)
{
    const char *found = strstr(line, label);
    if (found && *seconds == UNKNOWN_TIME)
        *seconds = read_duration(found + strlen(label));
}

static void read_qstat_line(const char *line, void *context)
{
    struct account *account = context;
    read_pbs_duration(line, "resources_used.walltime = ", &account->used);
    read_pbs_duration(line, "Resource_List.walltime = ", &account->limit);
}

static struct account ask_pbs(char *job)
{
    struct account account = {"PBS", job, "-l walltime", "-r y", .used = UNKNOWN_TIME, .limit = UNKNOWN_TIME};
    ask((char *[]){"qstat", "-f", job, NULL}, read_qstat_line, &account);
    account.has_answered = account.limit != UNKNOWN_TIME;
    account.has_timed_out = account.limit > 0 && account.used >= account.limit;
    return account;
}

static bool is_near_end(const struct account *account)
{
    int64_t left = account->limit - account->used;
    return account->limit > 0 && account->used > left && llabs(left) <= NEAR_END_SECONDS;
}

struct duration_text {
    char text[32];
};

static struct duration_text duration_text(int64_t seconds)
{
    struct duration_text duration;
    snprintf(duration.text, sizeof duration.text, "%d:%02d:%02d", (int)(seconds / 3600),
             (int)(seconds / 60 % 60), (int)(seconds % 60));
    return duration;
}

static struct failure of_time_limit(const struct account *account, int status)
{
    struct failure failure =
        failure_new(NO_RANK, status, "%s ended it at its time limit", account->scheduler);
    failure.is_probable = !account->has_timed_out;
    error_cure(error_cause(&failure.error, "time-limit"),
               "a longer %s, or checkpoints; if the ranks had been waiting for long, find out what for",
               account->longer_limit);
    return failure;
}

static struct failure of_preemption(const struct account *account, int status)
{
    struct failure failure =
        failure_new(NO_RANK, status, "%s gave its nodes to a job of higher priority", account->scheduler);
    error_cure(error_cause(&failure.error, "preempted"),
               "%s with checkpoints, or a queue without preemption; the program is not at fault",
               account->requeue);
    return failure;
}

static struct failure of_cancellation(const struct account *account, int status)
{
    struct failure failure = failure_new(NO_RANK, status, "it was cancelled in %s", account->scheduler);
    error_cure(error_cause(&failure.error, "interrupted"), "if it was not you, `sacct -j %.32s` tells who",
               account->job);
    return failure;
}

static bool has_lost_host(const struct failure *failure)
{
    return failure_has_cause(failure, "node-failure") || failure_has_cause(failure, "agent-lost");
}

/* A crash or an MPI error stands, however close to the end it came. */
static bool may_be_schedulers_doing(const struct failure *failure, int launcher_signal)
{
    if (failure_is_exit(failure))
        return failure->signal == SIGTERM || launcher_signal == SIGTERM;
    if (failure_has_cause(failure, "oom-killed"))
        return failure->is_probable;
    return has_lost_host(failure) || failure->is_echo || failure->signal == SIGTERM ||
           failure->signal == SIGXCPU || failure->signal == SIGKILL || failure->signal == SIGHUP;
}

static void judge(const struct account *account, struct failure *failure)
{
    /* A guess from the clock does not outweigh other evidence. */
    bool is_plain_signal = failure->signal == SIGTERM || failure->signal == SIGXCPU;
    if (account->is_preempted && !account->has_timed_out) /* it may have been suspended, and gone on */
        *failure = of_preemption(account, failure->status);
    else if (account->has_timed_out || (is_plain_signal && !account->is_cancelled && is_near_end(account)))
        *failure = of_time_limit(account, failure->status);
    else if (account->is_cancelled && is_plain_signal)
        *failure = of_cancellation(account, failure->status);
    else
        return;
    if (account->limit > 0 && account->used >= 0)
        failure_add_evidence(failure, "job %.64s had used %s of its %s", account->job,
                             duration_text(account->used).text, duration_text(account->limit).text);
}

/* NULL unless the variable holds a job's number, which a command cannot mistake for a flag. */
static char *job_in(const char *variable)
{
    char *job = getenv(variable);
    return job && isdigit((unsigned char)job[0]) ? job : NULL;
}

void scheduler_review(struct failure *failure, int launcher_signal)
{
    char *slurm_job = job_in("SLURM_JOB_ID");
    char *pbs_job = job_in("PBS_JOBID");
    if ((!slurm_job && !pbs_job) || !may_be_schedulers_doing(failure, launcher_signal))
        return;
    if (launcher_signal == SIGTERM && !has_lost_host(failure))
        failure->signal = SIGTERM;
    struct account account = slurm_job ? ask_slurm(slurm_job) : ask_pbs(pbs_job);
    judge(&account, failure);
}

bool scheduler_is_in_reach(void)
{
    char *slurm_job = job_in("SLURM_JOB_ID");
    char *pbs_job = job_in("PBS_JOBID");
    if (!slurm_job && !pbs_job)
        return false;
    return (slurm_job ? ask_slurm(slurm_job) : ask_pbs(pbs_job)).has_answered;
}
