#include "boot/meeting.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/handover.h"
#include "base/numbers.h"
#include "base/random_name.h"
#include "boot/exchange.h"

#define SOCKET_PREFIX "keel-"

enum {
    GREETING_SECONDS = 60, /* from connecting to asking; long, since a crowded node starves its ranks */
    PROCESSOR_SETS = 8,    /* for 8192 processors, the most that Linux supports */
};

/* Every version begins with the key and the version, so that a mismatch can be told as one. */
struct greeting {
    char key[JOIN_KEY_DIGITS];
    int version;
    cpu_set_t processors[PROCESSOR_SETS];
};

static char socket_name[] = SOCKET_PREFIX "0123456789abcdef";

static struct error *prepare_to_host(int *listener)
{
    struct error *error = board_create(job.neighbours.size, &job.memory_fd, &job.board);
    if (error || job.neighbours.size == 1)
        return error;
    /* Whether the node is crowded is known only when all guests have come, and they must all act alike on it.
     */
    atomic_store(&job.board->is_held, true);
    random_name_fill(socket_name + strlen(SOCKET_PREFIX), sizeof socket_name - sizeof SOCKET_PREFIX);
    *listener = handover_listen(socket_name, 0);
    if (*listener < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open the socket at which the node's ranks meet");
    return exchange_put("socket", socket_name, (int)strlen(socket_name));
}

/* The same fence publishes the hosts' sockets, so no guest comes before its host listens. */
static struct error *share_key(char key[JOIN_KEY_DIGITS])
{
    struct error *error = NULL;
    if (job.rank == 0) {
        random_name_fill(key, JOIN_KEY_DIGITS);
        error = exchange_put("key", key, JOIN_KEY_DIGITS);
    }
    if (!error)
        error = exchange_fence();
    return error || job.rank == 0 ? error : exchange_get(0, "key", key, &(int){JOIN_KEY_DIGITS});
}

/* Adds a guest's processors to those in the host's own greeting. Anyone else gets no answer. */
static bool admit(int connection, struct greeting *own)
{
    struct ucred peer;
    struct greeting guest = {0};
    struct timeval patience = {.tv_sec = GREETING_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (!join_peer_is_own_user(connection, &peer) ||
        TEMP_FAILURE_RETRY(recv(connection, &guest, sizeof guest, 0)) <= 0 ||
        !random_name_matches(guest.key, own->key, JOIN_KEY_DIGITS))
        return false;
    bool is_welcome = guest.version == JOIN_VERSION;
    enum join_verdict verdict = is_welcome ? JOIN_ACCEPTED : JOIN_WRONG_VERSION;
    CPU_OR_S(sizeof own->processors, own->processors, own->processors, guest.processors);
    return handover_send(connection, &verdict, sizeof verdict, &job.memory_fd, is_welcome) && is_welcome;
}

static struct error *receive_guests(int listener, struct greeting *own)
{
    for (int present = 1; present < job.neighbours.size;) {
        int connection = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            return error_os(MPI_ERR_OTHER, errno, "cannot hand out the node's shared memory");
        present += admit(connection, own);
        close(connection);
    }
    int processors = (int)smaller(CPU_COUNT_S(sizeof own->processors, own->processors),
                                  cgroup_processors("/proc/self/cgroup", "/sys/fs/cgroup"));
    job.board->is_crowded = job.neighbours.size > processors;
    board_release(job.board);
    return NULL;
}

static struct error *greet(int connection, const struct greeting *own, int host_rank)
{
    struct ucred peer;
    if (!join_peer_is_own_user(connection, &peer))
        return error_cure(error_new(MPI_ERR_OTHER, "rank %d on this node belongs to another user", host_rank),
                          "change user before the launcher, not in a wrapper under it");
    enum join_verdict verdict = JOIN_ACCEPTED;
    size_t fd_count = 1;
    if (!handover_send(connection, own, sizeof *own, NULL, 0) ||
        !handover_receive(connection, &verdict, sizeof verdict, &job.memory_fd, &fd_count))
        return error_cause(error_new(MPI_ERR_OTHER,
                                     "rank %d hung up before it handed out the node's shared memory",
                                     host_rank),
                           "pmi-bootstrap-failed");
    if (verdict != JOIN_ACCEPTED) {
        struct error *error = error_new(
            MPI_ERR_OTHER, "this rank has Keel " KEEL_VERSION ", and rank %d another release", host_rank);
        return error_cure(error_cause(error, "mpi-library-mixup"), "give all ranks the same library");
    }
    if (fd_count == 0)
        return error_os(MPI_ERR_OTHER, EMFILE, "cannot receive the node's shared memory");
    return NULL;
}

static struct error *visit_host(const struct greeting *own)
{
    int host_rank = ranks_at(&job.neighbours, 0);
    struct error *error = exchange_get(host_rank, "socket", socket_name, &(int){sizeof socket_name - 1});
    if (error)
        return error;
    int connection = handover_connect(socket_name);
    if (connection < 0) {
        error = error_os(
            MPI_ERR_OTHER, errno,
            "cannot reach rank %d for the node's shared memory, though the launcher puts it on this node",
            host_rank);
        return error_cure(
            error_cause(error, "pmi-bootstrap-failed"),
            "see whether that rank failed; containers on a node must share a network namespace");
    }
    error = greet(connection, own, host_rank);
    close(connection);
    if (!error)
        error = board_map(job.memory_fd, job.neighbours.size, &job.board);
    if (!error)
        board_await_release(job.board);
    return error;
}

struct error *meeting_hold(void)
{
    node_map_list_ranks(&job.nodes, node_map_find(&job.nodes, job.rank), job.size, &job.neighbours);
    job.local_rank = ranks_find(&job.neighbours, job.rank);
    bool is_host = job.local_rank == 0;
    struct greeting own = {.version = JOIN_VERSION};
    sched_getaffinity(0, sizeof own.processors, own.processors);

    int listener = -1;
    struct error *error = is_host ? prepare_to_host(&listener) : NULL;
    if (!error)
        error = share_key(own.key);
    if (!error)
        error = is_host ? receive_guests(listener, &own) : visit_host(&own);
    if (listener >= 0)
        close(listener);
    job.key = handover_key_for_ranks(own.key);
    return error;
}
