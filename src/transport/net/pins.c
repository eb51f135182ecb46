#include "transport/net/pins.h"

#include "base/counters.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/text.h"
#include "boot/boot.h"

static int region_count;
static bool is_refusing;

bool pins_are_refused(void)
{
    return is_refusing;
}

void pins_note_refusal(int64_t bytes, struct error *refusal)
{
    counters.registrations_refused++;
    if (settings.registration == REGISTRATION_DIRECT) {
        struct error *error = error_new(MPI_ERR_NO_MEM, "cannot register %s with the network: %s",
                                        text_size(bytes).text, refusal->message);
        error_die(error_cure(error_cause(error, "registration-exhausted"), "unset KEEL_REGISTRATION"));
    }
    struct error *notice =
        error_new(MPI_SUCCESS,
                  "the network refused to register %s of rank %d's memory (%s); such messages "
                  "are copied instead, which is slower but safe",
                  text_size(bytes).text, job.rank, refusal->message);
    error_free(refusal);
    boot_notice(NOTICE_REGISTRATION_REFUSED,
                error_cure(notice, "raise `ulimit -l`, or lower KEEL_PINNED_BYTES, unless it is read-only"));
}

bool pins_take_within(struct pin *pin, const void *start, int64_t bytes, enum access access, int part)
{
    if (counters.pinned_bytes + bytes > settings.pinned_bytes / part || region_count >= MOST_REGIONS / part)
        return false;
    struct error *refusal = fabric->pin((void *)start, bytes, access, &pin->region);
    is_refusing = refusal != NULL;
    if (refusal) {
        pin->region = NULL;
        pins_note_refusal(bytes, refusal);
        return false;
    }
    pin->bytes = bytes;
    counters.pinned_bytes += bytes;
    region_count++;
    counters.registrations++;
    counters.pinned_peak = larger(counters.pinned_peak, counters.pinned_bytes);
    return true;
}

bool pins_take(struct pin *pin, const void *start, int64_t bytes, enum access access)
{
    return pins_take_within(pin, start, bytes, access, 1);
}

void pins_stop_counting(struct pin *pin)
{
    is_refusing = false;
    region_count -= pin->bytes > 0;
    counters.pinned_bytes -= pin->bytes;
    pin->bytes = 0;
}

void pins_release(struct pin *pin)
{
    pins_stop_counting(pin);
    if (pin->region)
        fabric->unpin(pin->region);
}
