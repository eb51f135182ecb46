/* frame.h - what the network transport puts before each packet, or sends alone as a word. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/ledger.h"

/* The first kinds are those of enum ledger_word. */
enum frame_kind { FRAME_TALLY = LEDGER_REFUND + 1, FRAME_RECEIPT, FRAME_PACKET, FRAME_HELLO, FRAME_WELCOME };

enum { WORD_KINDS = FRAME_PACKET };

struct frame {
    uint64_t key;
    int32_t source;
    uint8_t kind;
    uint8_t padding; /* bytes after the packet, which keep the next one aligned in the receiver's buffer */
    bool is_cramped;
    union {
        uint32_t sequence;
        int64_t amount;
    };
};
