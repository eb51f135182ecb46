#include "transport/net/site.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "boot/boot.h"

/* Host names prove nothing: containers share them, or have several on one network. */
static uint64_t find_place(void)
{
    char boot[64] = "";
    char *line = sysfs_read_boot_id();
    snprintf(boot, sizeof boot, "%.63s", line ? line : job.host);
    free(line);
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    return hash_of_text(boot) ^ network.st_ino;
}

const struct site *site_here(void)
{
    static struct site here;
    if (here.place != 0)
        return &here;
    struct contact contact;
    interfaces_describe(job.host, &contact);
    here.place = find_place();
    snprintf(here.host, sizeof here.host, "%.*s", SITE_HOST_BYTES - 1, job.host);
    here.address_count = (int)smaller(contact.address_count, SITE_ADDRESS_LIMIT);
    memcpy(here.addresses, contact.addresses, sizeof here.addresses);
    return &here;
}

/* The site has put its best address first, so nobody needs to look its name up. */
static struct contact contact_of(const struct site *site)
{
    struct contact contact = {.is_named = true, .address_count = site->address_count};
    memcpy(contact.host, site->host, sizeof site->host);
    memcpy(contact.addresses, site->addresses, sizeof site->addresses);
    return contact;
}

struct error *site_find_address(const struct site *site, union ip_address *address)
{
    if (site_is_here(site)) {
        address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        return NULL;
    }
    struct contact contact = contact_of(site);
    return interfaces_find_address(&contact, address);
}

struct error *site_find_interface(const struct site *site, char name[IF_NAMESIZE])
{
    if (site_is_here(site) && site->address_count == 0) {
        snprintf(name, IF_NAMESIZE, "lo");
        return NULL;
    }
    struct contact contact = contact_of(site);
    return interfaces_find(&contact, name);
}
