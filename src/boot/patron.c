#include "boot/patron.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

#include "base/handover.h"
#include "base/memory.h"
#include "base/thread.h"
#include "base/unshared.h"
#include "boot/ending.h"
#include "boot/service.h"

enum { REPORT_SECONDS = 5 };

struct ward {
    pid_t launcher_pid;
    int launcher_fd, answer_fd;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    int count;
} wards = {.lock = PTHREAD_MUTEX_INITIALIZER, .has_changed = PTHREAD_COND_INITIALIZER};

static void count_wards(int change)
{
    pthread_mutex_lock(&wards.lock);
    wards.count += change;
    pthread_cond_broadcast(&wards.has_changed);
    pthread_mutex_unlock(&wards.lock);
}

static struct spawn_answer hear(const struct ward *ward)
{
    struct spawn_answer answer;
    if (handover_receive(ward->launcher_fd, &answer, sizeof answer, NULL, &(size_t){0}))
        return answer;
    struct error *error = error_new(MPI_ERR_SPAWN, "the launcher of a spawned job, process %d, has vanished",
                                    ward->launcher_pid);
    return spawn_refusal(error_cause(error, "agent-lost"));
}

static _Noreturn void share_fate(const struct spawn_answer *last)
{
    int status = last->result == SPAWN_ENDED ? last->status : 1;
    if (last->result != SPAWN_ENDED)
        error_print(&last->error);
    fcloseall(); /* flushes the program's files without taking their locks */
    if (service && service->abort)
        ending_abort(status);
    _exit(status);
}

static void *watch(void *context)
{
    struct ward *ward = context;
    struct spawn_answer first = hear(ward);
    handover_send(ward->answer_fd, &first, sizeof first, NULL, 0);
    close(ward->answer_fd);
    board_ring(job.slot);
    if (first.result == SPAWN_STARTED) {
        struct spawn_answer last = hear(ward);
        if (last.result != SPAWN_ENDED || last.status != 0)
            share_fate(&last);
    }
    TEMP_FAILURE_RETRY(waitpid(ward->launcher_pid, NULL, 0));
    unshared_close(ward->launcher_fd);
    free(ward);
    count_wards(-1);
    return NULL;
}

/* Returns an errno value. */
static int start_watch(struct ward *ward)
{
    pthread_t thread;
    count_wards(1);
    int reason = thread_start_unsignalled(&thread, watch, ward);
    if (reason == 0)
        pthread_detach(thread);
    else
        count_wards(-1);
    return reason;
}

static struct error *find_keel(char path[PATH_MAX])
{
    Dl_info library;
    char file[PATH_MAX];
    if (!dladdr(&wards, &library) || !realpath(library.dli_fname, file))
        return error_cure(error_os(MPI_ERR_SPAWN, errno, "cannot find where Keel is installed"),
                          "start the program with `keel run`");
    snprintf(path, PATH_MAX, "%.4000s/bin/keel", dirname(dirname(file)));
    return NULL;
}

static struct error *start_launcher(struct commission *commission, struct ward *ward)
{
    char keel[PATH_MAX];
    struct error *error = find_keel(keel);
    if (error)
        return error;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(MPI_ERR_SPAWN, errno, "cannot open a channel to the new job's launcher");
    commission_add_number(commission, CLAUSE_PATRON_FD, ends[1]);
    commission_add_number(commission, CLAUSE_UNIVERSE_SIZE, job.universe_size);
    commission_add_number(commission, CLAUSE_RELATIVES, job.size);
    bool may_be_bound = service || service_variable("PMI_SIZE", 0) == 1;
    if (may_be_bound)
        commission_add(commission, CLAUSE_UNBIND, "");
    error = commission_launch(commission, keel, (int[]){ends[1], -1}, 0, &ward->launcher_pid);
    close(ends[1]);
    ward->launcher_fd = ends[0];
    unshared_add(ends[0]);
    return error;
}

struct error *patron_launch(struct commission *commission, int answer_fd)
{
    struct ward *ward = memory_alloc(sizeof *ward);
    *ward = (struct ward){.launcher_fd = -1, .answer_fd = answer_fd};
    struct error *error = start_launcher(commission, ward);
    int reason = error ? 0 : start_watch(ward);
    if (reason != 0)
        error = error_of_task(MPI_ERR_SPAWN, reason, "cannot start the thread that watches the new job");
    if (error) {
        if (ward->launcher_fd >= 0)
            unshared_close(ward->launcher_fd);
        close(answer_fd);
        free(ward);
    }
    return error;
}

void patron_await_all(void)
{
    pthread_mutex_lock(&wards.lock);
    while (wards.count > 0)
        pthread_cond_wait(&wards.has_changed, &wards.lock);
    pthread_mutex_unlock(&wards.lock);
}

void patron_defer_report(void)
{
    struct timespec deadline = {.tv_sec = time(NULL) + REPORT_SECONDS};
    pthread_mutex_lock(&wards.lock);
    while (wards.count > 0 && pthread_cond_timedwait(&wards.has_changed, &wards.lock, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&wards.lock);
}
