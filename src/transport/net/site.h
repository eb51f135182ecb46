/* site.h - where a process is, as another job needs to know it to reach it by IP. Plain data that travels. */
#pragma once

#include <stdint.h>

#include "base/plain.h"
#include "transport/net/interfaces.h"

enum { SITE_ADDRESS_LIMIT = 4, SITE_HOST_BYTES = 64 };

struct site {
    uint64_t place; /* equal for processes that share a loopback interface */
    char host[SITE_HOST_BYTES];
    int address_count;
    union ip_address addresses[SITE_ADDRESS_LIMIT]; /* as in a struct contact */
};

const struct site *site_here(void);

/* For one that another job has told. */
static inline bool site_is_sound(const struct site *site)
{
    return plain_is_text(site->host, sizeof site->host) &&
           plain_is_within(site->address_count, 0, SITE_ADDRESS_LIMIT);
}

static inline bool site_is_here(const struct site *site)
{
    return site->place == site_here()->place;
}

/* The address by which this process best reaches the site. Its port is not set. */
struct error *site_find_address(const struct site *site, union ip_address *address);

/* The interface that leads to the site. For this process's own site, it is the one by which later partners
 * from elsewhere most likely come, or loopback if there is no other. */
struct error *site_find_interface(const struct site *site, char name[IF_NAMESIZE]);
