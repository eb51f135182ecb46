/* pins.h - the program's memory that is registered with the fabric, within a bound.
 *
 * A buffer is registered for one transfer and no longer, so nothing here can go stale. When the bound is
 * reached or the fabric refuses, a transfer (exposures.h, readings.h) steps down: it waits for those in
 * flight that are sure to end, tries again, and is then refused, whereupon the engine sends the data in
 * packets.
 */
#pragma once

#include "transport/net/links.h"

enum { MOST_REGIONS = 256 };

struct pin {
    struct region *region; /* NULL if nothing is registered */
    int64_t bytes;
};

/* Registers memory if the bound and the fabric allow it now. */
bool pins_take(struct pin *pin, const void *start, int64_t bytes, enum access access);
/* The same, as if the bound were divided by `part`. */
bool pins_take_within(struct pin *pin, const void *start, int64_t bytes, enum access access, int part);
void pins_release(struct pin *pin);
/* Takes a pin out of the bound ahead of its release, for memory that the fabric may never let go of. */
void pins_stop_counting(struct pin *pin);

/* Whether the fabric has refused, and nothing has been let go since. */
bool pins_are_refused(void);
/* Takes over the error. Under KEEL_REGISTRATION=direct it ends the job. */
COLD void pins_note_refusal(int64_t bytes, struct error *refusal);
