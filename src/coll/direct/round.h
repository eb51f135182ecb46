/* round.h - how the members of a direct path hand each other data.
 *
 * Collectives are made of rounds, which all members count alike. In a round a member may post one note in
 * its outbox. A small payload rides in the note and a larger one lies on a tray. Notes and trays are used in
 * turn, so a member can run some rounds ahead before it must wait for its readers.
 *
 * Writers: an outbox is its owner's, except for the boxes and for each member's `has_left` flag.
 * Order:   a note's round is stored last (release) and loaded first (acquire). Likewise `closed_round` is
 *          stored after the last read of the others' payloads, and loaded before one is overwritten.
 * Death:   a member killed at any instruction leaves only whole notes. A death or a revocation ends every
 *          wait in a failure, which counts as a dispute that is never posted. The member then writes nothing
 *          that another may read, and its team's fate keeps it out of all later calls.
 * Checks:  a note states the call and its size. Members that disagree stop after the same round.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/board.h"
#include "base/copy.h"
#include "base/list.h"
#include "coll/call.h"
#include "msg/commons.h"

enum {
    DIRECT_MEMBER_LIMIT = 512,
    NOTE_COUNT = 32,
    NOTE_PAYLOAD = 104, /* the first 40 bytes share a cache line with the round */
    TRAY_COUNT = 4,
    TRAY_BYTES = 64 * KIB,
    STRIP_BYTES = 4 * KIB, /* worked on at a time, so as to stay in the first-level cache */
    EVERYONE = -1,
};

/* What a member takes the present call to be. */
struct terms {
    int64_t bytes;
    int tag;
    int member;
};

struct dispute {
    struct terms first, second;
};

struct note {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t round;
    int64_t bytes;
    int tag;
    bool is_disputed; /* the payload is a struct dispute */
    _Alignas(int64_t) char payload[NOTE_PAYLOAD];
};

/* What a member can wait to hear of a round. */
enum round_news { NEWS_POSTED, NEWS_CLOSED, NEWS_KINDS };

struct outbox {
    struct note notes[NOTE_COUNT];
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t closed_round;
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t awaited_round[NEWS_KINDS]; /* 0 while it does not wait */
    _Alignas(2 * CACHE_LINE) atomic_bool has_left[DIRECT_MEMBER_LIMIT];
    _Alignas(COMMONS_UNIT) char trays[TRAY_COUNT][TRAY_BYTES];
    char boxes[]; /* one for each other member: see boxes.h */
};

struct participant {
    struct outbox *outbox;
    struct board_slot *slot;
    uint64_t closed_round; /* when last looked at */
    int process;
    int rank_in_team;
};

/* The first members of some subtrees that together make a subtree of coll/tree.h, in rank order. */
enum { PANEL_LIMIT = 64, PANEL_LEVELS = 2 };

struct panel {
    int count;
    int members[PANEL_LIMIT];
};

/* Who has to close which round before a note or a tray can be written again. */
struct lease {
    uint64_t round;
    int reader; /* or EVERYONE */
};

/* Where all members meet, their notes climb through panels, whose first member reads the others and posts
 * for them. Everyone reads the top panel. In a small or crowded team, that is all members. */
struct direct {
    int rank, size;
    struct outbox *outbox;
    int64_t box_bytes;
    uint64_t round;
    uint64_t settled_round; /* every member is known to have closed it */
    struct terms terms;
    bool is_disputed;
    bool is_crowded;
    bool holds_own_boxes;
    bool has_joined;
    int root;              /* of the present call, for those who ask what it waits for */
    struct error *failure; /* of a wait in the present call */
    const struct team *team;
    int parent; /* who reads this member's note, or EVERYONE if it is on the top panel */
    int led_count;
    struct panel top;
    struct panel led[PANEL_LEVELS]; /* the panels of which this member is the first, lowest first */
    struct dispute dispute;
    struct store_race race;
    struct lease note_leases[NOTE_COUNT], tray_leases[TRAY_COUNT];
    char *strips; /* for partial results: STRIP_BYTES for each level of the tree */
    uint64_t place;
    uint64_t key;     /* on the commons' roll */
    struct list link; /* among those that wait for the others to leave */
    struct participant members[];
};

/* A member's payload of that size in the present round. */
static inline char *round_payload(const struct direct *direct, int member, int64_t bytes)
{
    struct outbox *outbox = direct->members[member].outbox;
    if (bytes <= NOTE_PAYLOAD)
        return outbox->notes[direct->round % NOTE_COUNT].payload;
    return outbox->trays[direct->round % TRAY_COUNT];
}

/* How much of a stream to post in each round. With a core each, the readers work on one piece while the
 * writer copies the next. */
static inline int64_t round_piece_bytes(const struct direct *direct, int64_t bytes)
{
    if (direct->is_crowded)
        return TRAY_BYTES;
    return clamp(round_up(bytes / TRAY_COUNT, CACHE_LINE), 8 * KIB, TRAY_BYTES);
}

/* Members visit the others from their own rank on, so that they do not all read from one cache at once. */
static inline int round_next(const struct direct *direct, int member)
{
    return member + 1 == direct->size ? 0 : member + 1;
}

/* Begins the next round, to post in it. Returns where the payload goes, even after a failure. */
char *round_open(struct direct *direct, int64_t bytes, int reader);
void round_post(struct direct *direct);

/* Waits for the notes of these members, and notices a dispute. The caller itself is passed over. */
void round_await(struct direct *direct, const int *members, int count);

/* Begins the next round, only to read one member's note. Returns the size that it states, or 0
 * after a failure. */
int64_t round_follow(struct direct *direct, int member);

/* Says that this member reads nothing more of this round or earlier ones. */
static inline void round_close(struct direct *direct)
{
    atomic_store_explicit(&direct->outbox->closed_round, direct->round, memory_order_release);
}

/* Follows a post for the readers, and a close for those that were read. `member` may be EVERYONE. */
void round_wake(const struct direct *direct, int member, enum round_news news);

/* A meeting, in an open round: arrive, do what needs nobody else, then meet. Unless that finds a dispute,
 * every member's payload can be read. */
void round_arrive(struct direct *direct);
void round_meet(struct direct *direct);

/* Closes a round in which only the panels were read. */
void round_close_panels(struct direct *direct);

/* The collectives. `terms` are set, and the size is 0 only in a barrier or after a failure. */
void direct_barrier(struct direct *direct);
void direct_bcast(struct direct *direct, const struct buffer *data, int root);
void direct_allgather(struct direct *direct, const struct blocks *send, const struct blocks *recv);
void direct_alltoall(struct direct *direct, const struct blocks *send, const struct blocks *recv);
void direct_reduce(struct direct *direct, const struct reduction *reduction, int root_or_everyone);
