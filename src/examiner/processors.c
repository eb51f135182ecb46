/* A thread on each processor, all at once. Work is timed in the thread's own processor time, in short turns
 * of which the best counts, so that sharing a processor does not make it look slow. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "examiner/examiner.h"

enum {
    SPEED_TURNS = 32,
    MULTIPLICATIONS = 1 << 18, /* in a turn: a third of a millisecond */
    COPY_TURNS = 4,
    BUFFER_BYTES = 16 * MIB, /* of a thread: more than its share of any cache */
    LEAST_TOTAL_BYTES = 64 * MIB,
    STACK_BYTES = 2 * MIB,
};

struct team {
    pthread_barrier_t barrier;
    size_t half_bytes;           /* of each thread's buffer */
    _Atomic int64_t latest_time; /* that some thread has read */
};

struct worker {
    struct team *team;
    pthread_t thread;
    int cpu;
    int64_t speed, rates[COPY_TURNS];
    int64_t running, waiting;
    int64_t setback; /* by which its clock was behind a reading that another had made before */
};

static int64_t own_time(void)
{
    return clocks_read(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t rate_since(int64_t start, int64_t amount)
{
    int64_t elapsed = own_time() - start;
    return elapsed > 0 ? (int64_t)((double)amount * (double)SECOND / (double)elapsed) : 0;
}

/* Each needs the result of the one before, so a busy sibling thread of the core hardly slows them. */
static void multiply(void)
{
    uint64_t product = 3;
    for (int i = 0; i < MULTIPLICATIONS; i++) {
        product *= product;
        __asm__ volatile("" : "+r"(product));
    }
}

static void compare_clocks(struct worker *worker)
{
    int64_t earlier = atomic_load(&worker->team->latest_time);
    int64_t now = clock_now();
    worker->setback = larger(worker->setback, earlier - now);
    atomic_store(&worker->team->latest_time, now);
}

static void measure_speed(struct worker *worker)
{
    int64_t began = clock_now(), own_began = own_time();
    for (int turn = 0; turn < SPEED_TURNS; turn++) {
        compare_clocks(worker);
        int64_t start = own_time();
        multiply();
        worker->speed = larger(worker->speed, rate_since(start, MULTIPLICATIONS));
    }
    worker->running = own_time() - own_began;
    worker->waiting = larger(0, clock_now() - began - worker->running);
}

static void measure_copies(struct worker *worker)
{
    size_t half = worker->team->half_bytes;
    char *buffer = memory_alloc(2 * half);
    memset(buffer, 1, 2 * half); /* by this thread, so that the pages are near its processor */
    for (int turn = 0; turn < COPY_TURNS; turn++) {
        pthread_barrier_wait(&worker->team->barrier);
        int64_t start = own_time();
        memcpy(buffer + half, buffer, half);
        __asm__ volatile("" : : "r"(buffer) : "memory");
        worker->rates[turn] = rate_since(start, (int64_t)half);
    }
    pthread_barrier_wait(&worker->team->barrier); /* unmapping would interrupt the others */
    free(buffer);
}

static void *work(void *context)
{
    struct worker *worker = context;
    pthread_barrier_wait(&worker->team->barrier);
    measure_speed(worker);
    measure_copies(worker);
    return NULL;
}

static void start_worker(struct worker *worker)
{
    struct cpus only = {0};
    CPU_SET_S(worker->cpu, sizeof only.set, only.set);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setaffinity_np(&attributes, sizeof only.set, only.set);
    int failure = pthread_create(&worker->thread, &attributes, work, worker);
    if (failure)
        error_die(error_of_task(0, failure, "cannot start a thread on processor %d", worker->cpu));
    pthread_attr_destroy(&attributes);
}

static size_t choose_half_bytes(const struct exam *exam)
{
    int64_t allowed = smaller(exam->memory, cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
    int64_t wanted = larger(LEAST_TOTAL_BYTES, exam->usable_cpus * BUFFER_BYTES);
    return (size_t)(smaller(wanted, allowed / 8) / exam->usable_cpus / 2);
}

static void sum_up(struct exam *exam, const struct worker workers[], int count)
{
    int64_t running = 0, waiting = 0, rates[COPY_TURNS] = {0};
    struct clock_facts *monotonic = &exam->clocks[MONOTONIC_CLOCK];
    for (const struct worker *worker = workers; worker < workers + count; worker++) {
        if (worker == workers || worker->speed < exam->slowest_speed) {
            exam->slowest_speed = worker->speed;
            exam->slowest_cpu = worker->cpu;
        }
        running += worker->running;
        waiting += worker->waiting;
        monotonic->setback = larger(monotonic->setback, worker->setback);
        for (int turn = 0; turn < COPY_TURNS; turn++)
            rates[turn] += worker->rates[turn];
    }
    for (int turn = 0; turn < COPY_TURNS; turn++)
        exam->bandwidth = larger(exam->bandwidth, rates[turn]);
    exam->preempted = 100 * waiting / larger(1, running + waiting);
}

void processors_measure(struct exam *exam, const struct cpus *cpus)
{
    if (cpus->count == 0)
        return;
    struct team team = {.half_bytes = choose_half_bytes(exam)};
    pthread_barrier_init(&team.barrier, NULL, cpus->count);
    struct worker *workers = memory_zeroed(cpus->count, sizeof *workers);
    for (int cpu = 0, started = 0; started < cpus->count; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof cpus->set, cpus->set))
            continue;
        workers[started] = (struct worker){.team = &team, .cpu = cpu};
        start_worker(&workers[started++]);
    }
    for (int i = 0; i < cpus->count; i++)
        pthread_join(workers[i].thread, NULL);
    sum_up(exam, workers, cpus->count);
    pthread_barrier_destroy(&team.barrier);
    free(workers);
}
