/* window.h - the one-sided chapter's calls. docs/one-sided.md says how they work, and state.h what a window
 * is.
 *
 * An `info` may be NULL, a rank MPI_PROC_NULL, and a `request` NULL in the forms that make none.
 */
#pragma once

#include "datatype/buffer.h"
#include "datatype/op.h"
#include "mpi/window/state.h"

/* create.c */
struct error *window_create(void *base, int64_t bytes, int64_t unit, struct info *info, struct comm *comm,
                            struct win **win);
struct error *window_allocate(int64_t bytes, int64_t unit, struct info *info, struct comm *comm, void **base,
                              struct win **win);
struct error *window_allocate_shared(int64_t bytes, int64_t unit, struct info *info, struct comm *comm,
                                     void **base, struct win **win);
struct error *window_create_dynamic(struct info *info, struct comm *comm, struct win **win);

/* Sets `win` to NULL, also when it reports a member's death. */
struct error *window_free(struct win **win);

/* regions.c */
struct error *window_attach(struct win *win, void *base, int64_t bytes);
struct error *window_detach(struct win *win, const void *base);

/* inquiry.c */
void window_get_group(struct win *win, struct group **group);
void window_set_name(struct win *win, const char *name);
void window_get_name(struct win *win, char *name, int *length);
struct error *window_shared_query(struct win *win, int rank, int64_t *bytes, int64_t *unit, void **base);

/* hints.c */
struct error *window_set_info(struct win *win, struct info *info);
void window_get_info(struct win *win, struct info **info);

/* active.c */
struct error *window_fence(int assertions, struct win *win);
struct error *window_post(struct group *origins, struct win *win);
struct error *window_start(struct group *targets, struct win *win);
struct error *window_complete(struct win *win);
struct error *window_wait(struct win *win);
struct error *window_test(struct win *win, bool *is_over);

/* passive.c */
struct error *window_lock(int type, int rank, int assertions, struct win *win);
struct error *window_unlock(int rank, struct win *win);
struct error *window_lock_all(int assertions, struct win *win);
struct error *window_unlock_all(struct win *win);
struct error *window_flush(int rank, struct win *win, enum completion completion);
struct error *window_flush_all(struct win *win, enum completion completion);
void window_sync(struct win *win);

/* The data at the target, as the program names it. */
struct spot {
    int rank;
    int64_t displacement, count;
    struct datatype *type;
};

/* access.c */
struct error *window_put(const struct buffer *origin, const struct spot *spot, struct win *win,
                         struct request **request);
struct error *window_get(const struct buffer *result, const struct spot *spot, struct win *win,
                         struct request **request);
struct error *window_accumulate(const struct buffer *origin, const struct spot *spot, struct op *op,
                                struct win *win, struct request **request);
struct error *window_get_accumulate(const struct buffer *origin, const struct buffer *result,
                                    const struct spot *spot, struct op *op, struct win *win,
                                    struct request **request);
struct error *window_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                                  int64_t displacement, struct op *op, struct win *win);
struct error *window_compare_and_swap(const void *origin, const void *expected, void *result,
                                      struct datatype *type, int rank, int64_t displacement, struct win *win);
