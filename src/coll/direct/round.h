/* round.h - how the members of a direct path hand each other data.
 *
 * Collectives are made of rounds, which all members count alike. In a round a member may post one note in
 * its outbox. A small payload rides in the note and a larger one lies on a tray. Notes and trays are used in
 * turn, so a member can run some rounds ahead before it must wait for its readers.
 *
 * Writers: an outbox is its owner's, except for the boxes, the handshake and each member's `has_left` flag.
 * Order:   a note's round is stored last (release) and loaded first (acquire). Likewise `closed_round` is
 *          stored after the last read of the others' payloads, and loaded before one is overwritten.
 * Death:   a member killed at any instruction leaves only whole notes. A death or a revocation ends every
 *          wait in a failure, which counts as a dispute that is never posted. The member then writes nothing
 *          that another may read, and its team's fate keeps it out of all later calls.
 * Checks:  a note states the call, its size and its shape. Members that disagree stop after the same round.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/board.h"
#include "base/copy.h"
#include "base/list.h"
#include "coll/call.h"
#include "coll/direct/handshake.h"
#include "msg/commons.h"
#include "msg/progress.h"

enum {
    DIRECT_MEMBER_LIMIT = 512,
    NOTE_COUNT = 32,
    NOTE_PAYLOAD = 96, /* the first 32 bytes share a cache line with the round */
    TRAY_COUNT = 4,
    TRAY_BYTES = 64 * KIB,
    READY_BYTES = 8 * KIB, /* of its next tray, that a writer may take from the readers ahead of time */
    NO_TRAY = -1,
    EVERYONE = -1,
    ANY_SIZE = -1,
};

/* What a member takes the present call to be. */
struct terms {
    int64_t bytes;  /* a reader that checks sizes by itself has ANY_SIZE */
    uint64_t shape; /* the root, or a hash of the sizes of irregular blocks that all members know */
    int tag;
    int member;
};

struct dispute {
    struct terms first, second;
};

struct note {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t round;
    int64_t bytes;
    uint64_t shape;
    int tag;
    int8_t tray;      /* that has the payload, or NO_TRAY */
    bool has_sequel;  /* the next round has another piece of the same data */
    bool is_disputed; /* the payload is a struct dispute */
    _Alignas(int64_t) char payload[NOTE_PAYLOAD];
};

/* What a member can wait to hear of a round. */
enum round_news { NEWS_POSTED, NEWS_CLOSED, NEWS_KINDS };

struct outbox {
    struct note notes[NOTE_COUNT];
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t closed_round;
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t awaited_round[NEWS_KINDS]; /* 0 while it does not wait */
    struct handshake_line handshake;                                     /* the first member's is used */
    _Alignas(2 * CACHE_LINE) atomic_bool has_left[DIRECT_MEMBER_LIMIT];
    _Alignas(COMMONS_UNIT) char trays[TRAY_COUNT][TRAY_BYTES];
    char boxes[]; /* one for each other member: see boxes.h */
};

struct participant {
    struct outbox *outbox;
    struct board_slot *slot;
    uint64_t closed_round;            /* when last looked at */
    struct request *transfer;         /* of a long block in the present call, or NULL */
    int64_t share_start, share_bytes; /* the part of the present reduction that it works out */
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
    int tray; /* of this member's payload in the present round, or NO_TRAY */
    int next_tray;
    bool is_disputed;
    bool is_crowded;
    bool holds_own_boxes;
    bool has_joined;
    int root;              /* of the present call, for those who ask what it waits for */
    struct error *failure; /* of a wait in the present call */
    const struct team *team;
    int parent; /* who reads this member's note, or EVERYONE if it is on the top panel */
    int led_count;
    struct handshake handshake;
    struct panel top;
    struct panel led[PANEL_LEVELS]; /* the panels of which this member is the first, lowest first */
    struct dispute dispute;
    struct store_race race;
    struct lease note_leases[NOTE_COUNT], tray_leases[TRAY_COUNT];
    char *partials;        /* a spare strip, then one for each level of the tree */
    const char **operands; /* room for one of each member */
    uint64_t place;
    uint64_t key;     /* on the commons' roll */
    struct list link; /* among those that wait for the others to leave */
    struct participant members[];
};

static inline struct note *round_note(const struct direct *direct, int member)
{
    return &direct->members[member].outbox->notes[direct->round % NOTE_COUNT];
}

static inline bool round_has_posted(const struct direct *direct, int member)
{
    return atomic_load_explicit(&round_note(direct, member)->round, memory_order_acquire) >= direct->round;
}

/* The payload that another member has posted in the present round. */
static inline const char *round_payload(const struct direct *direct, int member)
{
    const struct note *note = round_note(direct, member);
    return note->tray == NO_TRAY ? note->payload : direct->members[member].outbox->trays[note->tray];
}

/* How much of a stream to post in each round. With a core each, the readers work on one piece while the
 * writer copies the next. */
static inline int64_t round_piece_bytes(const struct direct *direct, int64_t bytes)
{
    if (direct->is_crowded)
        return TRAY_BYTES;
    return clamp(round_up(bytes / TRAY_COUNT, CACHE_LINE), READY_BYTES, TRAY_BYTES);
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

/* Begins the next round with an empty note, for a member that only reads. One in another call finds it. */
void round_announce(struct direct *direct);

/* Begins the next round, only to read one member's note. */
void round_follow(struct direct *direct, int member);

/* Whether a note that has been awaited is of this member's call, whatever its size. */
bool round_agrees(const struct direct *direct, int member);

/* For a wait of another kind: the wait itself, whether to give it up, and saying that it is for this call. */
void round_wait(const struct direct *direct, struct condition *condition, enum round_news news,
                uint64_t round);
bool round_has_failed(struct direct *direct);
void round_describe(const struct direct *direct, struct wait *wait);

/* Says that this member reads nothing more of this round or earlier ones. */
static inline void round_close(struct direct *direct)
{
    atomic_store_explicit(&direct->outbox->closed_round, direct->round, memory_order_release);
}

/* Follows a post for the readers, and a close for those that were read. `member` may be EVERYONE. */
void round_wake(const struct direct *direct, int member, enum round_news news);

/* A round that goes one way. The writer posts and closes at once. The reader closes, and learns whether there
 * is a sequel that it can follow. */
void round_hand_over(struct direct *direct, int reader, bool has_sequel);
bool round_take_over(struct direct *direct, int writer);

/* Packs a piece of a stream as the payload of such a round. */
void round_pack_piece(struct direct *direct, const struct buffer *data, int64_t offset, char *payload,
                      int64_t bytes);

/* For the end of a call that has handed over so many bytes, since the next call is likely to do the same. */
void round_ready_tray(const struct direct *direct, int64_t bytes);

/* A meeting, in an open round: arrive, do what needs nobody else, then meet. Unless that finds a dispute,
 * every member's payload can be read. */
void round_arrive(struct direct *direct);
void round_meet(struct direct *direct);

/* Closes a round in which only the panels were read. */
void round_close_panels(struct direct *direct);

/* The collectives. `terms` are set, and unless the blocks are irregular, the size is 0 only in a barrier or
 * after a failure. */
void direct_barrier(struct direct *direct);
void direct_bcast(struct direct *direct, const struct buffer *data, int root);
void direct_allgather(struct direct *direct, const struct blocks *send, const struct blocks *recv,
                      int64_t longest);
void direct_alltoall(struct direct *direct, const struct blocks *send, const struct blocks *recv);
void direct_reduce(struct direct *direct, const struct reduction *reduction, int root_or_everyone);
void direct_reduce_scatter(struct direct *direct, const struct reduction *reduction,
                           const struct blocks *shares);

/* These set the size in the terms themselves, and return what is wrong apart from a dispute. */
struct error *direct_gather(struct direct *direct, const struct blocks *own, const struct blocks *all,
                            int root);
struct error *direct_scatter(struct direct *direct, const struct blocks *all, const struct blocks *own,
                             int root);
