/* handshake.h - a short cut for a meeting of two members that have a core each.
 *
 * A note makes two trips between the cores: its writer takes the line from the reader who polls it, and the
 * reader fetches it back. Here both members write greetings to one line, and poll by taking it for
 * themselves. The trip that brings the other's greeting then also lets a member write its next ones.
 *
 * Writers: each member has two greetings, which it writes in turn. It has finished a meeting in between, so
 *          the other has read the one that it overwrites.
 * Order:   the digest is stored last (release) and loaded first (acquire).
 * Checks:  a member whose greeting is not returned soon posts a note as well, and watches for the other's.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/compiler.h"

struct greeting {
    _Atomic uint64_t digest; /* of the round and the terms */
    uint64_t word;
};

struct handshake_line {
    _Alignas(2 * CACHE_LINE) struct greeting greetings[2][2]; /* by member */
};

/* One member's side. */
struct handshake {
    struct greeting *own, *others; /* NULL if the team has no handshake */
    int turn;
};

static inline struct handshake handshake_on(struct handshake_line *line, int member)
{
    return (struct handshake){.own = line->greetings[member], .others = line->greetings[!member]};
}

struct direct;

/* A whole round, in which the members trade a word. Returns the other's, unless it finds a dispute. */
uint64_t handshake_trade(struct direct *direct, uint64_t word);
