#include "launch/launcher/writer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/list.h"
#include "base/memory.h"
#include "launch/loop.h"
#include "launch/output_lock.h"

struct task {
    struct list link;
    int fd;
    struct evbuffer *bytes;
    int64_t cost;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_tasks;
    struct list tasks;  /* under the lock */
    int written_fd;     /* an eventfd that adds up the costs */
    atomic_int failure; /* an errno value */

    /* The loop's own. */
    struct event *written;
    int64_t pending;
    void (*on_written)(int64_t cost, int reason);
} writer = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .has_tasks = PTHREAD_COND_INITIALIZER,
            .tasks = {&writer.tasks, &writer.tasks}};

static struct task *await_task(void)
{
    pthread_mutex_lock(&writer.lock);
    while (list_is_empty(&writer.tasks))
        pthread_cond_wait(&writer.has_tasks, &writer.lock);
    struct task *task = CONTAINER_OF(writer.tasks.next, struct task, link);
    list_remove(&task->link);
    pthread_mutex_unlock(&writer.lock);
    return task;
}

static bool write_all(int fd, struct evbuffer *bytes)
{
    while (evbuffer_get_length(bytes) > 0) {
        if (evbuffer_write(bytes, fd) >= 0 || errno == EINTR)
            continue;
        if (errno != EAGAIN)
            return false;
        poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1); /* it came to us non-blocking */
    }
    return true;
}

static void *write_tasks(void *context)
{
    bool is_broken[STDERR_FILENO + 1] = {false};
    for (;;) {
        struct task *task = await_task();
        output_lock_take();
        if (!is_broken[task->fd] && !write_all(task->fd, task->bytes)) {
            is_broken[task->fd] = true;
            atomic_store(&writer.failure, errno);
        }
        output_lock_release();
        int64_t cost = task->cost;
        evbuffer_free(task->bytes);
        free(task);
        eventfd_write(writer.written_fd, cost);
    }
    return NULL;
}

static void on_news(int fd, short what, void *context)
{
    eventfd_t cost = 0;
    if (eventfd_read(fd, &cost) != 0)
        return;
    writer.pending -= (int64_t)cost;
    writer.on_written((int64_t)cost, atomic_exchange(&writer.failure, 0));
}

static void start_thread(void)
{
    pthread_t thread;
    writer.written_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int reason = writer.written_fd < 0 ? errno : pthread_create(&thread, NULL, write_tasks, NULL);
    if (reason != 0)
        error_die(
            error_of_task(MPI_ERR_OTHER, reason, "cannot start the thread that writes the job's output"));
    writer.written = loop_watch(writer.written_fd, on_news, NULL);
}

void writer_open(void (*on_written)(int64_t cost, int reason))
{
    writer.on_written = on_written;
    start_thread();
}

void writer_put(int fd, struct evbuffer *bytes, int64_t cost)
{
    struct task *task = memory_alloc(sizeof *task);
    *task = (struct task){.fd = fd, .bytes = bytes, .cost = cost};
    writer.pending += cost;
    pthread_mutex_lock(&writer.lock);
    list_append(&writer.tasks, &task->link);
    pthread_mutex_unlock(&writer.lock);
    pthread_cond_signal(&writer.has_tasks);
}

bool writer_is_idle(void)
{
    return writer.pending == 0;
}
