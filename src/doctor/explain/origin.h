/* origin.h - which process a message is about, and when it was printed, as far as its own words and the
 * prefixes of its line tell. */
#pragma once

#include "doctor/explain/passage.h"

struct process {
    int rank;      /* or REPORT_UNKNOWN_RANK */
    int pid;       /* or 0 */
    char node[64]; /* without its domain; or empty */
};

/* Local time and the epoch cannot be compared, since a log does not tell its time zone. */
enum stamp_kind { STAMP_NONE, STAMP_EPOCH, STAMP_LOCAL };

struct stamp {
    enum stamp_kind kind;
    int64_t seconds;
    double fraction; /* negative if the stamp has whole seconds only */
};

struct origin {
    struct process process;
    struct stamp stamp;
};

static const struct process PROCESS_UNKNOWN = {.rank = REPORT_UNKNOWN_RANK};

/* Call it while the rule's pattern still has the captures of the passage's match. */
struct origin origin_of(const struct passage *passage, const struct rule *rule, const struct rules *rules);

/* False also if they cannot be compared. */
bool stamp_is_before(struct stamp one, struct stamp other);
