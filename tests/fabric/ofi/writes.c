/* writes.c - writes that have arrived, and have yet to reach memory.
 *
 * No provider orders a write with other writes or with sends unless it is asked to. So each is held for some
 * polls, and only FI_DELIVERY_COMPLETE makes its sender wait for that.
 */
#include <string.h>

#include "strict.h"

enum { MOST_POLLS_HELD = 8 };

/* Its payload follows it. */
struct held_write {
    struct list link;
    int polls_left;
    size_t bytes;
    struct frame frame;
};

static struct list held = {&held, &held};

void writes_hold(const struct frame *frame, size_t payload_bytes)
{
    struct held_write *write = allocate(sizeof *write + payload_bytes);
    *write = (struct held_write){
        .polls_left = 1 + chance_below(MOST_POLLS_HELD), .bytes = payload_bytes, .frame = *frame};
    memcpy(write + 1, frame + 1, payload_bytes);
    list_append(&held, &write->link);
}

void writes_advance(void)
{
    for (struct list *at = held.next, *next = NULL; at != &held; at = next) {
        struct held_write *write = (struct held_write *)at;
        next = at->next;
        if (--write->polls_left > 0)
            continue;
        memcpy(region_locate(&write->frame.span, FI_REMOTE_WRITE), write + 1, write->bytes);
        if (write->frame.wants_reply)
            wire_reply(&write->frame, "", 0);
        list_remove(at);
        free(write);
    }
}

bool writes_are_held(void)
{
    return !list_is_empty(&held);
}

void writes_discard_all(void)
{
    list_free_items(&held);
}
