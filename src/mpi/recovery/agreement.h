/* agreement.h - one member's part in agreeing on a tally while members die. A state machine with no I/O.
 *
 * Needs:  messages between two live members arrive, in order. Every death is heard of in the end, and no
 *         live member is ever taken for dead.
 * Gives:  all who decide, even those who die later, decide the same. It counts every member that it does
 *         not list as failed.
 *
 * The members form a heap. One's parent is its nearest live ancestor, or else the root, which is the lowest
 * live member. Four waves cross this tree: contributions up, the root's proposal down, confirmations up, and
 * the commitment down. Whoever gets a new parent reports again, and a new child is sent the proposal.
 *
 * A root's number is its ballot, and a higher ballot displaces a lower. A new root that holds a proposal
 * repeats it. Nothing is committed until every live member holds it, so every later root repeats that one.
 *
 * A member that has decided may forget everything. A proposal exists only after every live member has begun,
 * so a message that shows one, for an agreement that is unknown here, is late. Its sender holds the decision
 * already, and only needs to be told so.
 */
#pragma once

#include "mpi/recovery/tally.h"

enum agreement_word { AGREEMENT_REPORT, AGREEMENT_CONFIRMATION, AGREEMENT_PROPOSAL, AGREEMENT_COMMITMENT };
enum { NO_BALLOT = -1 };

struct agreement_message {
    enum agreement_word word;
    int from, to;
    int ballot;         /* of the proposal that the sender holds */
    struct tally tally; /* borrowed: the proposal, or on the way up the contributions */
};

struct agreement_tree {
    int size, fan_out;
    int self;
};

struct agreement {
    /* May not call back into the machine. */
    void (*send)(struct agreement *agreement, const struct agreement_message *message);
    bool has_begun, is_decided;
    struct tally proposal; /* in the end, the decision */
    int ballot;

    struct agreement_tree tree;
    struct member_set dead, children;
    int parent; /* the root is its own */

    struct tally contributions;
    bool is_gathered;                 /* they cover all live descendants */
    struct member_set reported;       /* whose contributions have come */
    struct member_set askers;         /* who has written, and so is owed the commitment */
    struct member_set told;           /* who has been sent the present ballot */
    struct member_set confirmed;      /* who holds it, with all its descendants */
    bool has_reported, has_confirmed; /* to the present parent */
};

/* From now on it takes messages, which may come before this member begins. */
void agreement_init(struct agreement *agreement,
                    void (*send)(struct agreement *, const struct agreement_message *));
void agreement_clear(struct agreement *agreement);

/* The contribution's `failed` are the deaths heard of so far. */
void agreement_begin(struct agreement *agreement, struct agreement_tree tree,
                     const struct tally *contribution);

/* After the beginning. They need not all be new. */
void agreement_hear_deaths(struct agreement *agreement, const struct member_set *dead);

/* Messages from members known to be dead must be dropped instead, lest they pass for early ones. */
void agreement_hear(struct agreement *agreement, const struct agreement_message *message);

/* Whether a message for an unknown agreement is for one yet to begin here, rather than one forgotten. */
bool agreement_is_early(const struct agreement_message *message);

/* Sets the answer to a late message, and says whether one is due. */
bool agreement_answer_late(const struct agreement_message *message, struct agreement_message *answer);
