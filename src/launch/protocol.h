/* protocol.h - the frames that pass through the tree of a job.
 *
 *     launcher -+- agent                  the launcher's own host, if it runs ranks
 *               +- relay -+- agent        every other host has a relay and an agent
 *               |         +- relay - ...
 *               +- relay - ...
 *
 * A relay combines what comes from below, so that to its parent a whole branch looks like one agent.
 *
 * frame_check.c has the length of each kind, and what its body may hold.
 *
 * Both ends always read a channel, so a signal or a failure never queues behind a slow reader. Bulk data is
 * held back at its source instead: output by a window on each channel, input by waiting to be asked.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/commission.h"
#include "base/numbers.h"
#include "doctor/check/finding.h"
#include "launch/waitgraph.h"

enum frame_kind {
    /* Downwards. */
    FRAME_PLAN,         /* an encoded plan; the first frame */
    FRAME_INPUT,        /* bytes for rank 0; none at the end of the input */
    FRAME_OUTPUT_TAKEN, /* int64_t: the cost of pieces that have been passed on */
    FRAME_SIGNAL,       /* int: a signal for every rank */
    FRAME_FENCE_PASSED, /* empty: every node has sent FRAME_FENCE */
    FRAME_SURVEY, /* struct survey_order, then the suspects of a new inquiry: asks for one FRAME_WAITS */
    FRAME_STATUS, /* JSON: the answer to FRAME_STATUS_WANTED */
    FRAME_RELIEF, /* int: a rank that is to raise its budget for unexpected messages */
    FRAME_END,    /* enum ending */

    /* To a value's home, and back. Each is a struct value_header and the value, if any. A put is there by the
     * time of the next FRAME_FENCE_PASSED, since channels keep their order. */
    FRAME_PUT,
    FRAME_ADD, /* as a put, but an int that is added to the value */
    FRAME_GET, /* to the launcher, it may bring a value for it to keep if it has none yet */
    FRAME_VALUE,

    FRAME_NEWS, /* struct news: up to the launcher, and from there down to every node */

    /* Upwards. */
    FRAME_INPUT_WANTED,  /* empty: asks for one FRAME_INPUT */
    FRAME_OUTPUT,        /* struct piece_header, then whole lines or the start of one */
    FRAME_FENCE,         /* empty. Unless the only agent was forked, no rank starts before the first fence */
    FRAME_SURVEY_WANTED, /* empty: a rank sleeps on parked sends, or has begun a long wait */
    FRAME_STATUS_WANTED, /* empty: `keel status` has called at a node */
    FRAME_WAITS,         /* a struct rank_wait for each rank, and its struct source_place if it has one */
    FRAME_FIRST_RANK,    /* struct first_rank */
    FRAME_NOTICE,        /* struct join_notice */
    FRAME_FAULT,         /* struct node_fault; it comes before the first FRAME_FENCE */
    FRAME_DEATH,   /* struct failure: how a rank died. Its FRAME_NEWS follows, or comes alone when many die */
    FRAME_PARTED,  /* struct parted_nodes */
    FRAME_FAILURE, /* struct failure */
    FRAME_DONE,    /* int: how many ranks had to be stopped. None is left, but values are still served */

    /* Between relays, for the tree's own upkeep. The first three go down, and are empty. */
    FRAME_ADRIFT,    /* the way to the launcher is lost */
    FRAME_MOORED,    /* it is found again */
    FRAME_DISMISSED, /* the job is over: the hang-up that follows is no loss */
    FRAME_CONTACT,   /* struct node_contact; a relay's first frame, passed on to the launcher */
    FRAME_REJOIN,    /* struct branch_standing; its first frame to a new parent */
    FRAME_NODE_LOST, /* struct node_loss. Where there are survivors to tell, the node's ranks have ended */

    /* Spawning; see family/family.h. The first three pass through a job's tree, and on to the head. */
    FRAME_SPAWN,      /* up: struct spawn_ticket, then a commission */
    FRAME_SPAWNED,    /* down, to the ticket's node: struct spawn_reply */
    FRAME_ARRIVED,    /* up, and empty: every rank of a spawned job has met the parents */
    FRAME_REFUSAL,    /* from a member: struct spawn_answer, for a job that cannot be planned */
    FRAME_SEAT_FREED, /* from a member: int, a rank that has died */
    FRAME_HOST_LOST,  /* from a member: its name */
    FRAME_TESTAMENT,  /* from a member, last: struct testament */

    FRAME_SITE_SIGNAL, /* int, from a relay to its own agent; see relay/site_signals.h */

    FRAME_KIND_COUNT
};

struct spawn_ticket {
    int node;
    uint32_t serial;         /* of that node's requests, from WRAP_START */
    uint32_t oldest_awaited; /* the node has had the replies to all before it */
};

struct spawn_reply {
    struct spawn_ticket ticket;
    struct spawn_answer answer;
};

/* What an agent's quick checks have found. */
struct node_fault {
    int node;
    struct finding fault;
};

struct branch_standing {
    int64_t broadcasts; /* how many it has had of the frames that go to every node */
    int64_t fences;     /* how many it has entered */
    bool is_surveying;  /* it will send a FRAME_WAITS unasked */
};

enum { KEY_ROOM = 128 };

enum { HOME_AT_LAUNCHER = -1 }; /* the one home that a job cannot outlive */

struct value_header {
    int home; /* a node, or HOME_AT_LAUNCHER */
    bool is_missing;
    char key[KEY_ROOM];
};

struct survey_order {
    uint32_t inquiry;       /* the number of the latest; see launcher/inquiry.h */
    int64_t time_to_locate; /* in nanoseconds; 0 if no places are wanted */
};

struct rank_wait {
    int rank;
    bool has_place;
    struct waiter waiter;
};

/* Each of their ranks is in MPI_Finalize, or dead. */
struct parted_nodes {
    int first, count;
};

enum ending {
    ENDING_NONE,
    ENDING_UNFINALIZED, /* ranks that are through MPI_Finalize may finish */
    ENDING_ALL,
    ENDING_AT_ONCE,
};

/* How a rank took part. All ranks must do it in one way, or some wait for ever. */
enum conduct { CONDUCT_JOINED_KEEL, CONDUCT_JOINED_PMI, CONDUCT_LEFT_WITHOUT_MPI, CONDUCT_COUNT };

struct first_rank {
    enum conduct conduct;
    int rank; /* the node's first to behave so */
};

struct piece_header {
    int rank;
    int stream;      /* STDOUT_FILENO or STDERR_FILENO */
    int is_last;     /* the stream is closed: an unfinished line will stay so */
    uint32_t number; /* in its stream, from WRAP_START; a piece may come twice when the tree heals */
};

/* An agent sends no more output while pieces of this cost are waiting to be written. */
enum { OUTPUT_WINDOW = 4 * MIB };

/* Tiny pieces cost the launcher more than their bytes. */
static inline int64_t piece_cost(int64_t length)
{
    return length + 256;
}
