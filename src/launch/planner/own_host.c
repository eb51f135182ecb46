#include "launch/planner/own_host.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_BYTES = 256 };

/* Other hosts' names are checked as they are read. This one comes unchecked, and goes into the same tables,
 * JSON and suggested commands. */
static void tame(char *name)
{
    for (; *name; name++) {
        if (!isalnum((unsigned char)*name) && !strchr("-.", *name))
            *name = '_';
    }
}

static const char *system_name(void)
{
    static char name[NAME_BYTES];
    if (!name[0]) {
        gethostname(name, sizeof name - 1);
        tame(name);
    }
    return name;
}

const char *own_host_name(void)
{
    static char name[NAME_BYTES];
    if (!name[0]) {
        const char *slurms = getenv("SLURMD_NODENAME");
        snprintf(name, sizeof name, "%s", slurms && slurms[0] ? slurms : system_name());
        tame(name);
    }
    return name;
}

static bool is_own_address(const char *text)
{
    static struct ifaddrs *interfaces; /* kept, for a long list of addresses */
    struct in_addr address;
    if (inet_pton(AF_INET, text, &address) != 1)
        return false;
    bool is_own = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (is_own || (!interfaces && getifaddrs(&interfaces) != 0))
        return is_own;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
            is_own |= ((const struct sockaddr_in *)each->ifa_addr)->sin_addr.s_addr == address.s_addr;
    }
    return is_own;
}

bool own_host_answers_to(const char *name)
{
    return host_names_compare(name, "localhost") == 0 || host_names_compare(name, system_name()) == 0 ||
           is_own_address(name);
}

int host_names_compare(const char *name, const char *other)
{
    size_t length = strcspn(name, ".");
    size_t other_length = strcspn(other, ".");
    if (length != other_length)
        return length < other_length ? -1 : 1;
    bool both_have_domains = name[length] && other[length];
    return both_have_domains ? strcasecmp(name, other) : strncasecmp(name, other, length);
}
