/* execution.h - a request that carries out a schedule.
 *
 * At most EXECUTION_WINDOW sends and receives are under way; a further one starts when any of them ends.
 *
 * Failure: after an error no data is touched. The remaining sends go out empty, which their receivers take
 *          for an error in turn, and the remaining receives drop what comes and are not waited for. So the
 *          other members neither hang nor succeed with wrong data. After a death or a revocation, which every
 *          member hears of, and when members turn out to be in different calls, the rest is left undone.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "coll/direct/direct.h"
#include "coll/schedule.h"
#include "msg/progress.h"
#include "msg/request.h"

enum { EXECUTION_WINDOW = 32 };

struct transfer {
    struct execution *execution;
    const struct step *step;
    struct request *request;
};

struct execution {
    struct request request;
    struct task resumption;
    struct list among_parked;
    struct list among_kept; /* of a persistent one: see kept_tags.h */
    const struct team *team;
    int tag, root;
    bool is_cut_short;
    bool suits_attendant; /* it is known to call no function of the program's */
    bool is_parked;       /* the next step waits for transfers, and `resumption` is not due yet */
    int64_t next_step;
    uint32_t busy_transfers; /* a bit for each */
    struct transfer transfers[EXECUTION_WINDOW];
    struct schedule schedule;
};

/* Those that wait for transfers. */
extern struct list execution_parked;

/* Has a parked execution without an error end with this one, as soon as its transfers can be cancelled. */
void execution_abandon(struct execution *execution, struct error *error);

/* These two take an execution of which `team`, `tag`, `root` and `schedule` are filled in, and clear
 * the schedule when they are done. `direct` is for the schedule's direct steps, if it has any. */
struct error *execution_run(struct execution *execution, struct direct *direct);

/* `execution` is from the heap, and is freed with the request. */
struct request *execution_start(struct execution *execution);

/* The same for an inactive persistent request, which keeps the schedule. It fails if the schedule has an
 * error. */
struct error *execution_keep(struct execution *execution, struct request **request);
