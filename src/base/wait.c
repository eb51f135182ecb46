#include "base/wait.h"

#include <stdio.h>

#include "base/numbers.h"

void process_set_add(struct process_set *set, int first, int last)
{
    for (int i = 0; i < set->span_count; i++) {
        struct process_span *span = &set->spans[i];
        bool touches = first <= span->last + 1 && last >= span->first - 1;
        if (touches || i == WAIT_SPANS - 1) {
            span->first = (int)smaller(span->first, first);
            span->last = (int)larger(span->last, last);
            return;
        }
    }
    set->spans[set->span_count++] = (struct process_span){first, last};
}

void wait_add_span(struct wait *wait, int first, int last)
{
    process_set_add(&wait->awaited, first, last);
}

void wait_set_collective(struct wait *wait, const char *name, uint32_t sequence, int root)
{
    if (wait->subject != SUBJECT_OTHER)
        return;
    wait->subject = SUBJECT_COLLECTIVE;
    wait->collective = (struct wait_collective){.sequence = sequence, .root = root};
    if (name)
        snprintf(wait->collective.name, sizeof wait->collective.name, "%s", name);
}
