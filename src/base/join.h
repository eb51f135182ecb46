/* join.h - what a rank and its agent say to each other.
 *
 * The rank connects to the abstract Unix socket named in its environment, sends one request, reads one reply
 * and hangs up. It inherits no descriptor, so a wrapper may close them all, and the agent keeps none for it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define JOIN_SOCKET_VARIABLE "KEEL_JOB_SOCKET"
#define JOIN_KEY_VARIABLE "KEEL_JOB_KEY"
#define JOIN_RANK_VARIABLE "KEEL_JOB_RANK"

enum {
    JOIN_VERSION = 1,    /* of these structures and of the board */
    JOIN_KEY_DIGITS = 32 /* hexadecimal */
};

enum join_kind { JOIN_AS_RANK };

/* Every version begins with the key and the version, so that a mismatch can be told as one. */
struct join_request {
    char key[JOIN_KEY_DIGITS];
    int version;
    enum join_kind kind;
    int rank;
};

enum join_verdict {
    JOIN_ACCEPTED,      /* the node's memfd comes with the reply */
    JOIN_WRONG_VERSION, /* the library and the agent are from different releases */
    JOIN_ALONE,         /* the caller is not the rank but a program that it started */
    JOIN_RANK_SPENT,    /* an earlier program of a wrapper has been this rank */
};

struct join_reply {
    enum join_verdict verdict;
    int size, appnum;
    int first_neighbour, neighbour_count;
    char host[256];
};

/* Room for the one descriptor of a reply. */
union join_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* Fills in the abstract address and returns its length. */
static inline socklen_t join_address(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%.100s", name);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

/* Anyone can reach an abstract socket, or take its name once it is free, so both ends ask who is there. */
static inline bool join_peer_is_own_user(int connection, struct ucred *peer)
{
    socklen_t length = sizeof *peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &length) == 0 && peer->uid == geteuid();
}
