/* Threads make communicators at the same time, and no two of those share their traffic.
 *
 * Run: -n 3
 */
#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

#include "support/check.h"

enum { THREADS = 4, ROUNDS = 40 };

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm parent;
};

/* All threads use the world at once here, and only the tag tells them apart. */
static MPI_Comm from_world_group(int tag)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, tag, &comm);
    MPI_Group_free(&group);
    return comm;
}

static MPI_Comm by_merging(MPI_Comm parent)
{
    bool is_alone = rank_in(parent) == 0;
    MPI_Comm side, inter, merged;
    MPI_Comm_split(parent, is_alone, 0, &side);
    MPI_Intercomm_create(side, 0, parent, is_alone ? 1 : 0, 0, &inter);
    MPI_Intercomm_merge(inter, is_alone, &merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
    return merged;
}

static MPI_Comm construct(const struct worker *worker, int way)
{
    MPI_Comm comm;
    MPI_Request request;
    switch (way) {
    case 0:
        MPI_Comm_dup(worker->parent, &comm);
        return comm;
    case 1:
        MPI_Comm_idup(worker->parent, &comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return comm;
    case 2:
        return from_world_group(worker->number);
    default:
        return by_merging(worker->parent);
    }
}

static void check_private(MPI_Comm comm, int label)
{
    int size = size_of(comm);
    int received, sum;
    MPI_Sendrecv(&label, 1, MPI_INT, (rank_in(comm) + 1) % size, 0, &received, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, label);
    MPI_Allreduce(&label, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size_of(MPI_COMM_WORLD) * label);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    int is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);

    struct random random = {test_seed() + worker->number};
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm comm = construct(worker, random_below(&random, 4));
        check_private(comm, round * THREADS + worker->number);
        MPI_Comm_free(&comm);
    }
    return NULL;
}

static void *probe(void *unused)
{
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    return NULL;
}

static int threads_awaited;

static int await_a_thread_that_calls_mpi(void)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, probe, NULL), 0);
    threads_awaited++;
    return pthread_join(thread, NULL);
}

static int on_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_inherited)
{
    *is_inherited = false;
    return await_a_thread_that_calls_mpi();
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    return await_a_thread_that_calls_mpi();
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *code, ...)
{
    longjmp(recovery, 1);
}

static void callbacks_keep_no_other_thread_out(void)
{
    static MPI_Comm comm, twin;
    static MPI_Errhandler handler;
    static int key;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_create_keyval(on_copy, on_delete, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_dup(comm, &twin);
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(twin, handler);
    if (setjmp(recovery) == 0)
        MPI_Comm_call_errhandler(twin, MPI_ERR_OTHER);
    else
        await_a_thread_that_calls_mpi();
    MPI_Comm_free(&comm);
    CHECK_EQUAL(threads_awaited, 3);
    MPI_Comm_free(&twin);
    MPI_Comm_free_keyval(&key);
    MPI_Errhandler_free(&handler);
}

static struct {
    pthread_t thread;
    int key, deletions;
} rival;

static void *set_anew(void *unused)
{
    MPI_Comm_set_attr(MPI_COMM_SELF, rival.key, &rival);
    return NULL;
}

static int start_rival(MPI_Comm comm, int key, void *value, void *state)
{
    if (rival.deletions++ > 0)
        return MPI_SUCCESS;
    CHECK_EQUAL(pthread_create(&rival.thread, NULL, set_anew, NULL), 0);
    return usleep(20000);
}

static void a_value_set_during_a_deletion_stays(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, start_rival, &rival.key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, rival.key, NULL);
    MPI_Comm_delete_attr(MPI_COMM_SELF, rival.key);
    pthread_join(rival.thread, NULL);
    MPI_Comm_delete_attr(MPI_COMM_SELF, rival.key);
    CHECK_EQUAL(rival.deletions, 2);
    MPI_Comm_free_keyval(&rival.key);
}

static struct {
    MPI_Datatype types[2];
    int key;
    pthread_barrier_t both_inside;
} crossing;

static int mark_the_other(MPI_Datatype type, int key, void *state, void *value, void *copy, int *is_copied)
{
    pthread_barrier_wait(&crossing.both_inside);
    *is_copied = 0;
    return MPI_Type_set_attr(crossing.types[type == crossing.types[0]], key, &crossing);
}

static void *duplicate_type(void *type)
{
    MPI_Datatype copy;
    MPI_Type_dup(*(MPI_Datatype *)type, &copy);
    MPI_Type_free(&copy);
    return NULL;
}

static void callbacks_may_set_each_others_attributes(void)
{
    pthread_barrier_init(&crossing.both_inside, NULL, 2);
    MPI_Type_create_keyval(mark_the_other, MPI_TYPE_NULL_DELETE_FN, &crossing.key, NULL);
    for (int i = 0; i < 2; i++) {
        MPI_Type_contiguous(2, MPI_INT, &crossing.types[i]);
        MPI_Type_set_attr(crossing.types[i], crossing.key, NULL);
    }
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, duplicate_type, &crossing.types[0]), 0);
    duplicate_type(&crossing.types[1]);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; i++) {
        void *value;
        int is_found;
        MPI_Type_get_attr(crossing.types[i], crossing.key, &value, &is_found);
        CHECK(is_found && value == &crossing);
        MPI_Type_free(&crossing.types[i]);
    }
    MPI_Type_free_keyval(&crossing.key);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    callbacks_keep_no_other_thread_out();
    a_value_set_during_a_deletion_stays();
    callbacks_may_set_each_others_attributes();
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].parent);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].parent);
    }
    MPI_Finalize();
}
