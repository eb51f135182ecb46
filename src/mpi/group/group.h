/* group.h - ordered sets of processes. A group never changes once it is made, so holders share it.
 *
 * A result of the MPI calls below belongs to the program, and an empty one is `group_empty`.
 */
#pragma once

#include "base/error.h"
#include "base/object.h"
#include "base/ranks.h"

struct group {
    struct object object;
    struct ranks ranks;     /* the process behind each rank */
    int rank;               /* of this process, or MPI_UNDEFINED */
    int64_t loans;          /* how many of the references are the program's */
    struct object *session; /* that it derives from, or NULL in the world model; a reference */
};

extern struct group group_empty;

/* Makes MPI_GROUP_EMPTY known. Part of MPI_Init. */
void group_setup(void);

/* Takes over what `ranks` holds, and leaves it empty. */
struct group *group_new(struct ranks *ranks);

/* Puts a group that has no session into that one, which may be NULL. Returns the group. */
struct group *group_in_session(struct group *group, struct object *session);

/* Another reference to the same group. */
struct group *group_share(struct group *group);

/* Makes the caller's reference the program's. The handle goes stale once the program has freed all of those,
 * so freeing it too often cannot take a group from under a communicator. */
struct group *group_lend(struct group *group);

/* Whether every member of `part` is one of `whole`. */
bool group_contains(struct group *whole, struct group *part);
bool group_overlaps(struct group *first, struct group *second);

struct error *group_check_rank(const struct group *group, int64_t rank);

/* Sets `group` to NULL. */
void group_free(struct group **group);

void group_get_size(struct group *group, int *size);
void group_get_rank(struct group *group, int *rank);
void group_compare(struct group *first, struct group *second, int *result);
struct error *group_translate_ranks(struct group *from, int count, const int *ranks, struct group *to,
                                    int *translated);

void group_union(struct group *first, struct group *second, struct group **result);
void group_intersection(struct group *first, struct group *second, struct group **result);
void group_difference(struct group *first, struct group *second, struct group **result);

/* A range is a first rank, a last rank and a stride. A rank outside the group, or named twice, is an error.
 */
struct error *group_include(struct group *group, int count, const int *ranks, struct group **result);
struct error *group_exclude(struct group *group, int count, const int *ranks, struct group **result);
struct error *group_include_ranges(struct group *group, int count, int ranges[][3], struct group **result);
struct error *group_exclude_ranges(struct group *group, int count, int ranges[][3], struct group **result);
