/* interfaces.h - which of this node's IP interfaces leads to another node. No packet is sent to find out. */
#pragma once

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>

#include "base/error.h"

enum { CONTACT_ADDRESS_LIMIT = 16 };

union ip_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* What a node tells others about itself. */
struct contact {
    char host[256];
    bool is_named; /* the first address is the one that `host` stands for */
    int address_count;
    union ip_address addresses[CONTACT_ADDRESS_LIMIT]; /* never loopback; IPv4 before IPv6 */
};

void interfaces_describe(const char *host, struct contact *contact);

/* The interface that the kernel's routes choose towards that node. Never loopback. */
struct error *interfaces_find(const struct contact *other, char name[IF_NAMESIZE]);

/* The address of that node's which the interface leads to. */
struct error *interfaces_find_address(const struct contact *other, union ip_address *address);

static inline socklen_t interfaces_size_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

/* In the network's byte order. */
static inline in_port_t *interfaces_port_of(union ip_address *address)
{
    return address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
}
