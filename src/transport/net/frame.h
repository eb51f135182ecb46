/* frame.h - what the network transport puts before each packet, or sends alone as a word. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/ledger.h"
#include "base/numbers.h"

/* The first kinds are those of enum ledger_word. */
enum frame_kind {
    FRAME_TALLY = LEDGER_REFUND + 1,
    FRAME_RECEIPT,
    FRAME_PACKET,
    FRAME_HELLO,
    FRAME_WELCOME,
    FRAME_BUNDLE,
};

enum { WORD_KINDS = FRAME_PACKET };

struct frame {
    uint64_t key;
    int32_t source;
    uint8_t kind;
    uint8_t padding; /* bytes after the packet, which keep the next one aligned in the receiver's buffer */
    uint8_t is_cramped;
    union {
        struct {
            uint32_t sequence;
            int32_t returned; /* of the receiver's window, which spares a word */
        };
        int64_t amount;
    };
};

/* Before each packet of a bundle, which is padded as a frame's is. */
struct bundle_entry {
    int64_t bytes;
};

enum { SMALLEST_COST = 256 }; /* of a frame: it takes an entry of the completion queue too */

/* Whether one that has the key can be followed without leaving its bytes, or overflowing a ledger. */
static inline bool frame_is_sound(const struct frame *frame, int64_t framed_bytes)
{
    if (frame->kind <= LEDGER_REFUND)
        return frame->amount >= 0 && frame->amount <= INT32_MAX;
    return frame->kind <= FRAME_BUNDLE && frame->padding <= framed_bytes - (int64_t)sizeof *frame;
}

/* What a packet or a bundle spends of its window. */
static inline int64_t frame_cost(int64_t framed_bytes)
{
    return larger(framed_bytes, SMALLEST_COST);
}
