#include "transport/net/interfaces.h"

#include <errno.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/host_lookup.h"
#include "base/shortage.h"

/* How likely an address is to lead to the node that has it. */
enum prospect {
    PROSPECT_NONE,
    PROSPECT_OWN, /* this node has it too: a container bridge, unless both nodes are one machine */
    PROSPECT_ROUTED,
    PROSPECT_SAME_SUBNET,
};

struct way {
    enum prospect prospect;
    const struct ifaddrs *interface;
    const union ip_address *target;
};

static const unsigned char *bytes_of(const struct sockaddr *address, int family)
{
    const union ip_address *ip = (const union ip_address *)address;
    return family == AF_INET ? (const unsigned char *)&ip->v4.sin_addr : ip->v6.sin6_addr.s6_addr;
}

/* In the bits of `mask`, or in all if it is NULL. */
static bool are_alike(const struct sockaddr *one, const struct sockaddr *other, const struct sockaddr *mask)
{
    int family = one->sa_family;
    if (other->sa_family != family)
        return false;
    size_t count = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    for (size_t i = 0; i < count; i++) {
        unsigned difference = bytes_of(one, family)[i] ^ bytes_of(other, family)[i];
        if (mask ? difference & bytes_of(mask, family)[i] : difference)
            return false;
    }
    return true;
}

static bool leads_outside(const struct ifaddrs *interface)
{
    const union ip_address *address = (const union ip_address *)interface->ifa_addr;
    if (!address || !(interface->ifa_flags & IFF_RUNNING) || interface->ifa_flags & IFF_LOOPBACK)
        return false;
    if (address->any.sa_family == AF_INET6)
        return !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
    return address->any.sa_family == AF_INET;
}

/* The position of the address that the contact's name stands for here, or -1. A name that stands for
 * 127.0.1.1, as a host's own often does, matches none. */
static int find_named(const struct contact *contact)
{
    struct addrinfo *answers = NULL;
    struct error *error = host_lookup(MPI_ERR_OTHER, contact->host, NULL, &answers);
    if (error && error->is_shortage)
        error_die(error);
    if (error) {
        error_free(error);
        return -1;
    }
    int found = -1;
    for (int i = 0; i < contact->address_count && found < 0; i++)
        for (const struct addrinfo *answer = answers; answer; answer = answer->ai_next)
            if (are_alike(&contact->addresses[i].any, answer->ai_addr, NULL))
                found = i;
    freeaddrinfo(answers);
    return found;
}

static void add_addresses(struct contact *contact, const struct ifaddrs *interfaces, int family)
{
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next)
        if (leads_outside(at) && at->ifa_addr->sa_family == family &&
            contact->address_count < CONTACT_ADDRESS_LIMIT)
            memcpy(&contact->addresses[contact->address_count++], at->ifa_addr,
                   interfaces_size_of(at->ifa_addr));
}

void interfaces_describe(const char *host, struct contact *contact)
{
    memset(contact, 0, sizeof *contact);
    snprintf(contact->host, sizeof contact->host, "%s", host);
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0) {
        shortage_is_fatal(errno, "the list of network interfaces");
        return;
    }
    add_addresses(contact, interfaces, AF_INET);
    add_addresses(contact, interfaces, AF_INET6);
    freeifaddrs(interfaces);

    /* One look-up here saves one by every rank of the job. */
    int named = contact->address_count > 1 ? find_named(contact) : -1;
    if (named < 0)
        return;
    union ip_address first = contact->addresses[named];
    memmove(&contact->addresses[1], &contact->addresses[0], named * sizeof first);
    contact->addresses[0] = first;
    contact->is_named = true;
}

/* Connecting a datagram socket sends nothing, but has the kernel pick the address to send from. */
static bool find_source(const union ip_address *target, union ip_address *source)
{
    int fd = socket(target->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        shortage_is_fatal(errno, "the routes to other hosts");
        return false;
    }
    bool has_route = connect(fd, &target->any, interfaces_size_of(&target->any)) == 0 &&
                     getsockname(fd, &source->any, &(socklen_t){sizeof *source}) == 0;
    close(fd);
    return has_route;
}

static struct way way_to(const union ip_address *target, const struct ifaddrs *interfaces)
{
    union ip_address source = {0};
    if (!find_source(target, &source))
        return (struct way){.prospect = PROSPECT_NONE};
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        if (!leads_outside(at) || !are_alike(at->ifa_addr, &source.any, NULL))
            continue;
        if (are_alike(at->ifa_addr, &target->any, NULL))
            return (struct way){PROSPECT_OWN, at, target};
        bool is_near = are_alike(at->ifa_addr, &target->any, at->ifa_netmask);
        return (struct way){is_near ? PROSPECT_SAME_SUBNET : PROSPECT_ROUTED, at, target};
    }
    return (struct way){.prospect = PROSPECT_NONE};
}

static struct way best_way(const struct contact *other, const struct ifaddrs *interfaces)
{
    struct way ways[CONTACT_ADDRESS_LIMIT] = {0};
    struct way best = {.prospect = PROSPECT_NONE};
    bool is_ambiguous = false;
    for (int i = 0; i < other->address_count; i++) {
        ways[i] = way_to(&other->addresses[i], interfaces);
        if (best.prospect > PROSPECT_OWN && ways[i].prospect > PROSPECT_OWN)
            is_ambiguous |= strcmp(best.interface->ifa_name, ways[i].interface->ifa_name) != 0;
        if (ways[i].prospect > best.prospect)
            best = ways[i];
    }
    if (!is_ambiguous)
        return best;
    int named = other->is_named ? 0 : find_named(other);
    return named >= 0 && ways[named].prospect > PROSPECT_OWN ? ways[named] : best;
}

static struct error *find_way(const struct contact *other, char name[IF_NAMESIZE], union ip_address *address)
{
    if (other->address_count == 0)
        return error_new(MPI_ERR_OTHER, "%s has no interface but loopback", other->host);
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot list the network interfaces");
    struct way way = best_way(other, interfaces);
    bool is_found = way.interface != NULL;
    if (is_found) {
        snprintf(name, IF_NAMESIZE, "%s", way.interface->ifa_name);
        *address = *way.target;
    }
    freeifaddrs(interfaces);
    return is_found ? NULL : error_new(MPI_ERR_OTHER, "no route to any address of %s", other->host);
}

struct error *interfaces_find(const struct contact *other, char name[IF_NAMESIZE])
{
    union ip_address unused;
    return find_way(other, name, &unused);
}

struct error *interfaces_find_address(const struct contact *other, union ip_address *address)
{
    char unused[IF_NAMESIZE];
    return find_way(other, unused, address);
}
