#include "base/host_lookup.h"

#include <errno.h>

#include "base/shortage.h"

struct error *host_lookup(int code, const char *host, const char *port, struct addrinfo **addresses)
{
    errno = 0;
    int failure = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, addresses);
    if (!failure)
        return NULL;
    /* glibc may call a name unknown when it had no descriptor to read /etc/hosts with. */
    int number = failure == EAI_MEMORY ? ENOMEM : errno;
    if (shortage_of(number))
        return error_os(code, number, "cannot find the address of %.200s", host);
    struct error *error =
        error_new(code, "cannot find the address of %.200s: %s", host, gai_strerror(failure));
    return error_cure(error_cause(error, "hostname-unresolved"), "add the name to /etc/hosts");
}
