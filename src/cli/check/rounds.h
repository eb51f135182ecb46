/* rounds.h - examining hosts until every one has a verdict.
 *
 * A roll call finds the hosts that cannot be reached. The others run a job of examiners. That job is repeated
 * without a host that dies or hangs in it, and repeated whole if a node would be called bad by a measurement.
 */
#pragma once

#include "doctor/check/judgement.h"
#include "launch/planner/order.h"

enum attendance_kind {
    HOST_PRESENT,
    HOST_REFUSED, /* it cannot be logged in to, or its name is unknown: that may be the user's set-up */
    HOST_DOWN,
    HOST_HUNG,
    HOST_CRASHED, /* its examiner did */
};

struct patient {
    enum attendance_kind kind;
    char cause[32], account[400]; /* of one that is not present */
};

struct inspection {
    struct plan hosts; /* all that were asked for; it owns the checkup's names */
    struct patient *patients;
    struct checkup checkup;
    char trouble[512]; /* what kept the check from its end; or empty */
};

/* Of the order, the hosts and the way to reach them count. Clear the inspection after an error too. */
struct error *rounds_make(struct order *order, struct inspection *inspection);
void rounds_clear(struct inspection *inspection);
