/* join.h - what a rank and its agent say to each other.
 *
 * The rank connects to the abstract Unix socket named in its environment, sends one request, reads one reply
 * and hangs up, each time it wants something. It inherits no descriptor, so a wrapper may close them all, and
 * the agent keeps none for it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/board.h"

#define JOIN_SOCKET_VARIABLE "KEEL_JOB_SOCKET"
#define JOIN_KEY_VARIABLE "KEEL_JOB_KEY"
#define JOIN_RANK_VARIABLE "KEEL_JOB_RANK"

enum {
    JOIN_VERSION = 6,     /* of these structures and of the board */
    JOIN_KEY_DIGITS = 32, /* hexadecimal */
    JOIN_NAME_ROOM = 16,
    JOIN_VALUE_ROOM = 8192,
    JOIN_PORT_ROOM = 256,
};

enum join_kind {
    JOIN_AS_RANK, /* JOIN_DESCRIPTORS come with the reply, whose value is the parents' port, if any */
    JOIN_PUT,
    JOIN_FENCE, /* a pipe comes with the reply, and turns readable when all ranks have asked */
    JOIN_GET,
    JOIN_NOTICE,     /* the value is a struct join_notice */
    JOIN_NEWS,       /* the value is a struct news, and there is no reply */
    JOIN_LAST_WORDS, /* see base/last_words.h */
    JOIN_SPAWN,      /* JOIN_SPAWN_DESCRIPTORS go with the request */
    JOIN_ARRIVED,    /* every rank of a spawned job has met the parents */
    JOIN_SETTLE,     /* proposes a value, and gets the job's first of that name; or none, and may ask again */
};

/* The node's memfd, a file that holds the blocks of the job's node map, and one that the job's news is added
 * to. */
enum { JOIN_MEMORY, JOIN_NODE_MAP, JOIN_NEWS_FILE, JOIN_DESCRIPTORS };

/* See base/commission.h: the file that holds one, and a socket for the answer. */
enum { JOIN_COMMISSION, JOIN_ANSWER_SOCKET, JOIN_SPAWN_DESCRIPTORS };

/* Every version begins with the key and the version, so that a mismatch can be told as one. */
struct join_request {
    char key[JOIN_KEY_DIGITS];
    int version;
    enum join_kind kind;
    int rank; /* the caller; for JOIN_GET, the one that put the value */
    char name[JOIN_NAME_ROOM];
    int length;
    char value[JOIN_VALUE_ROOM]; /* only `length` bytes travel */
};

struct join_notice {
    enum notice kind;
    struct error words;
};

enum join_verdict {
    JOIN_ACCEPTED,
    JOIN_WRONG_VERSION, /* the library and the agent are from different releases */
    JOIN_ALONE,         /* the caller is not the rank but a program that it started */
    JOIN_RANK_SPENT,    /* an earlier program of a wrapper has been this rank */
    JOIN_NO_VALUE,
    JOIN_NO_DESCRIPTORS, /* the agent had no room for those of the request */
};

struct join_reply {
    enum join_verdict verdict;
    int size, appnum, universe_size;
    int block_count; /* of the node map */
    char host[256];
    int length;
    char value[JOIN_VALUE_ROOM]; /* only `length` bytes travel */
};

/* Anyone can reach an abstract socket, or take its name once it is free, so both ends ask who is there. */
static inline bool join_peer_is_own_user(int connection, struct ucred *peer)
{
    socklen_t length = sizeof *peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &length) == 0 && peer->uid == geteuid();
}
