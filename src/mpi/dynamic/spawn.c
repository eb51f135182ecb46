#include "mpi/dynamic/spawn.h"

#include <string.h>
#include <unistd.h>

#include "boot/boot.h"
#include "boot/offspring.h"
#include "coll/coll.h"
#include "mpi/dynamic/connect.h"
#include "mpi/dynamic/spawn_request.h"
#include "msg/progress.h"
#include "msg/sketch.h"

_Static_assert(sizeof job.parent_port >= PORT_NAME_BYTES,
               "a spawned job must have room for its parents' port");

/* A spawn under way. Members other than the root have only its answer, in the end. */
struct birth {
    struct lookout lookout; /* its descriptor brings the answer */
    struct condition condition;
    char port[PORT_NAME_BYTES]; /* empty unless it is open */
    bool is_answered;
    struct spawn_answer answer;
};

static bool is_answered(struct birth *birth)
{
    if (!birth->is_answered)
        birth->is_answered = offspring_read_answer(birth->lookout.fd, &birth->answer);
    return birth->is_answered;
}

static struct error *refusal_of(const struct birth *birth)
{
    if (birth->answer.result == SPAWN_STARTED)
        return NULL;
    const struct error *words = &birth->answer.error;
    struct error *error = error_new(words->code, "%s", words->message);
    return error_cure(error_cause(error, words->cause), "%s", words->cure);
}

static struct error *check_for_refusal(struct lookout *lookout)
{
    struct birth *birth = CONTAINER_OF(lookout, struct birth, lookout);
    return is_answered(birth) ? refusal_of(birth) : NULL;
}

static bool holds_answer(struct condition *condition)
{
    return is_answered(CONTAINER_OF(condition, struct birth, condition));
}

static struct error *ask_launcher(const struct spawn_request *request, struct birth *birth, int *asked_count)
{
    struct error *error = spawn_request_check(request, asked_count);
    if (!error)
        error = port_open(birth->port);
    if (error)
        return error;
    struct commission commission = {0};
    error = spawn_request_write(request, birth->port, &commission);
    if (!error)
        error = offspring_request(&commission, &birth->lookout.fd);
    commission_clear(&commission);
    return error;
}

/* The other members hear of an error as they would of the launcher's refusal. */
static void begin(const struct spawn_request *request, struct birth *birth, int *asked_count)
{
    struct error *error = ask_launcher(request, birth, asked_count);
    if (!error)
        return;
    int code = error->code == MPI_ERR_ARG ? MPI_ERR_ARG : MPI_ERR_SPAWN;
    birth->is_answered = true;
    birth->answer = spawn_refusal(error);
    birth->answer.error.code = code;
}

static struct error *share(struct comm *comm, int root, void *data, size_t bytes)
{
    struct buffer buffer = buffer_of_bytes(data, (int64_t)bytes);
    return coll_bcast(comm->coll, &buffer, root);
}

static void close_port(struct birth *birth)
{
    if (birth->port[0] != '\0')
        error_free(port_close(birth->port));
    birth->port[0] = '\0';
}

/* The launcher has the last word. So every failure of a child is either this call's error or the end of the
 * family, and after an error no child is left. */
static struct error *hear_launcher(struct birth *birth, int root, struct comm *comm)
{
    if (comm->team.rank == root)
        progress_wait(&birth->condition);
    struct error *error = share(comm, root, &birth->answer, sizeof birth->answer);
    return error ? error : refusal_of(birth);
}

static struct error *await_children(struct birth *birth, int root, struct comm *comm, struct comm **inter)
{
    struct error *of_meeting = connect_accept_unless(&birth->lookout, birth->port, root, comm, inter);
    close_port(birth);
    /* With a parent dead the children fail too, but they are not the cause. */
    if (of_meeting && (comm->fate.is_revoked || comm->fate.failed.size > 0))
        return of_meeting;
    struct error *of_launcher = hear_launcher(birth, root, comm);
    if (of_launcher && !of_meeting)
        error_free(comm_free(inter));
    /* The children fail of a shortage here, and cannot always tell why. */
    if (of_launcher && of_meeting && of_meeting->is_shortage &&
        strcmp(of_meeting->cause, of_launcher->cause) != 0)
        return error_first(of_meeting, of_launcher);
    return error_first(of_launcher, of_meeting);
}

struct error *spawn_multiple(int count, char **commands, char ***arguments, const int *process_counts,
                             struct info **infos, int root, struct comm *comm, struct comm **inter,
                             int *asked_count)
{
    struct error *error = comm_check_intra(comm);
    if (error)
        return error;
    struct birth birth = {.lookout = {.check = check_for_refusal, .fd = -1},
                          .condition = {.holds = holds_answer, .describe = sketch_describe_other_job}};
    if (comm->team.rank == root)
        begin(&(struct spawn_request){count, commands, arguments, process_counts, infos}, &birth,
              asked_count);
    error = share(comm, root, asked_count, sizeof *asked_count);
    if (!error)
        error = await_children(&birth, root, comm, inter);
    close_port(&birth);
    if (birth.lookout.fd >= 0)
        close(birth.lookout.fd);
    return error;
}

struct error *spawn_one(const char *command, char **arguments, int process_count, struct info *info, int root,
                        struct comm *comm, struct comm **inter, int *asked_count)
{
    char *commands[] = {(char *)command};
    return spawn_multiple(1, commands, &arguments, &process_count, &info, root, comm, inter, asked_count);
}

struct error *spawn_meet_parents(void)
{
    if (job.parent_port[0] == '\0')
        return NULL;
    /* The parents accept only once all are in the call, and one may still be computing. */
    struct error *error = connect_dial_patiently(job.parent_port, &comm_world, &comm_parent);
    if (error)
        return error;
    comm_set_name(comm_parent, "MPI_COMM_PARENT");
    error = coll_barrier(comm_world.coll);
    return error ? error : offspring_arrive();
}

void spawn_get_parent(struct comm **parent)
{
    *parent = comm_parent;
}
