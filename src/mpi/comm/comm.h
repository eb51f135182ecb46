/* comm.h - communicators: what one is, what it tells of itself, and how it ends. construct.h makes them.
 *
 * Owns:     a reference to its groups and its error handler. Duplicates share their groups.
 * Lifetime: MPI_Comm_free deletes the attributes and takes back the handle. The rest stays for as long as a
 *           request or a claimed message refers to it.
 */
#pragma once

#include "base/error.h"
#include "base/object.h"
#include "mpi/group/group.h"
#include "msg/fate.h"
#include "msg/team.h"

struct attachment;
struct attributes;
struct coll;
struct errhandler;
struct info;

struct comm {
    struct object object; /* these two as in a struct guarded */
    struct errhandler *errhandler;
    struct team team;           /* team.rank is the rank in `group` */
    struct group *group;        /* the local group */
    struct group *remote_group; /* NULL unless this is an intercommunicator */
    struct coll *coll;          /* the collective layer's state */
    struct fate fate;
    uint64_t votes_begun;          /* agreements and shrinks */
    uint64_t confirmations_begun;  /* the votes within other collectives */
    char *name;                    /* NULL until it is named */
    struct attributes *attributes; /* NULL while there are none */
    struct object *topology;       /* a reference (mpi/topology/), or NULL */
    struct object *pairing_queues; /* a reference (mpi/partitioned/), or NULL */
    struct attachment *attachment; /* its own buffer for buffered sends, or NULL */
    unsigned assertions;           /* a bit for each of the standard's hints that the program has set */
};

extern struct comm comm_world, comm_self;

/* To the parents of a spawned job, until the program frees it; otherwise NULL. */
extern struct comm *comm_parent;

/* The two predefined communicators live as long as the library does, but the program's handles find them
 * only while they are shown. */
void comm_setup(void);
void comm_show_predefined(bool are_shown);
void comm_teardown(void);

/* Takes over a reference to each group; `remote_group` may be NULL. The error handler is the parent's. The
 * communicator carries no messages until comm_open() has given it the context that its members agreed on. */
struct comm *comm_new(const struct comm *parent, struct group *group, struct group *remote_group);
void comm_open(struct comm *comm, uint64_t context);

/* For calls that take only one kind of communicator. */
struct error *comm_check_inter(const struct comm *comm);
struct error *comm_check_intra(const struct comm *comm);

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->remote_group != NULL;
}

static inline int comm_size(const struct comm *comm)
{
    return comm->group->ranks.size;
}

/* How many ranks a source, a destination or a root can name. */
static inline int comm_target_count(const struct comm *comm)
{
    return comm->team.targets->size;
}

void comm_get_size(struct comm *comm, int *size);
void comm_get_rank(struct comm *comm, int *rank);
void comm_get_group(struct comm *comm, struct group **group);
void comm_test_inter(struct comm *comm, bool *is_inter);
struct error *comm_get_remote_size(struct comm *comm, int *size);
struct error *comm_get_remote_group(struct comm *comm, struct group **group);
void comm_compare(struct comm *first, struct comm *second, int *result);

/* `name` has room for MPI_MAX_OBJECT_NAME bytes, and a longer one is cut to fit. MPI_COMM_NULL has a name
 * too. */
void comm_set_name(struct comm *comm, const char *name);
void comm_get_name(struct comm *comm, char *name, int *length);

/* `info` may be NULL. Hints other than the standard's assertions are passed over. */
void comm_set_info(struct comm *comm, struct info *info);
void comm_get_info(struct comm *comm, struct info **info);

/* Sets `comm` to NULL. If an attribute's delete callback fails, the communicator stays. */
struct error *comm_free(struct comm **comm);
