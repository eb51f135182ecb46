#include "transport/net/bursts.h"

#include "base/clock.h"
#include "base/numbers.h"

enum {
    PROMPT_PACKETS = 2,
    LONGEST_GAP_MICROSECONDS = 5, /* about what a send takes: a slower program has little to gain */
    /* Gains make up for later losses, up to this much. */
    MOST_SAVINGS_MICROSECONDS = 500,
    /* Beyond that, nothing waits for so many times the loss, which bounds its share of the run. */
    ABSTINENCE_PER_LOSS = 64,
    LONGEST_ABSTINENCE_SECONDS = 1,
};

static int64_t present_burst = 1;
static int64_t last_activity;
static int64_t savings, abstain_until;

bool bursts_admit(struct net_link *link, int64_t now)
{
    if (now - last_activity > LONGEST_GAP_MICROSECONDS * MICROSECOND)
        bursts_end();
    if (link->burst.number != present_burst)
        link->burst = (struct burst){.number = present_burst};
    return ++link->burst.packets > PROMPT_PACKETS && now >= abstain_until;
}

void bursts_note_activity(int64_t now)
{
    last_activity = now;
}

void bursts_end(void)
{
    present_burst++;
}

void bursts_note_gain(int64_t gain, int64_t now)
{
    savings = smaller(savings + gain, MOST_SAVINGS_MICROSECONDS * MICROSECOND);
    if (savings >= 0)
        return;
    abstain_until = now + smaller(-savings * ABSTINENCE_PER_LOSS, LONGEST_ABSTINENCE_SECONDS * SECOND);
    savings = 0;
}
