#include "launch/planner/hosts.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "launch/planner/order.h"

enum { LONGEST_HOST_LINE = 4096 };

static const char BLANKS[] = " \t\r\n";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

const char *hosts_own_name(void)
{
    static char name[256];
    if (!name[0])
        gethostname(name, sizeof name - 1);
    return name;
}

static bool is_own_address(const char *text)
{
    struct in_addr address;
    if (inet_pton(AF_INET, text, &address) != 1)
        return false;
    bool is_own = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    struct ifaddrs *interfaces = NULL;
    if (is_own || getifaddrs(&interfaces) != 0)
        return is_own;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
            is_own |= ((const struct sockaddr_in *)each->ifa_addr)->sin_addr.s_addr == address.s_addr;
    }
    freeifaddrs(interfaces);
    return is_own;
}

/* Equal, or equal but for a domain that only one of them has. */
static bool names_match(const char *name, const char *other)
{
    size_t shorter = strnlen(name, strlen(other));
    return strncasecmp(name, other, shorter) == 0 && strchr(".", name[shorter]) &&
           strchr(".", other[shorter]);
}

static bool is_this_machine(const char *name)
{
    return names_match(name, "localhost") || names_match(name, hosts_own_name()) || is_own_address(name);
}

static struct error *with_one_node_cure(struct error *error)
{
    return error_cure(error_cause(error, "other-hosts"),
                      "this version of Keel runs on one node: name only %s or localhost, or no host at all",
                      hosts_own_name());
}

static struct error *add_host(struct hosts *hosts, const char *name, const char *count)
{
    if (!is_this_machine(name))
        return with_one_node_cure(error_new(MPI_ERR_ARG, "the host '%.100s' is not this machine", name));
    char *end = NULL;
    long slots = count ? strtol(count, &end, 10) : 1;
    if (count && (*end != '\0' || slots < 1 || slots > MOST_RANKS))
        return error_new(MPI_ERR_ARG, "the host '%.100s' is given '%.40s' ranks, not a number from 1 to %d",
                         name, count, MOST_RANKS);
    hosts->mentions++;
    hosts->slots += slots;
    hosts->has_counts |= count != NULL;
    return NULL;
}

struct error *hosts_add_list(struct hosts *hosts, const char *list)
{
    char *copy = memory_string(list);
    char *position = NULL;
    struct error *error = NULL;
    for (char *item = strtok_r(copy, ", ", &position); item && !error;
         item = strtok_r(NULL, ", ", &position)) {
        const char *name = strsep(&item, ":");
        error = add_host(hosts, name, item);
    }
    free(copy);
    return error;
}

static struct error *add_line(struct hosts *hosts, char *line)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "#")] = '\0';
    char *position = NULL;
    char *count = strtok_r(line, BLANKS, &position);
    if (!count)
        return NULL;
    const char *name = strsep(&count, ":");
    for (char *word = strtok_r(NULL, BLANKS, &position); word; word = strtok_r(NULL, BLANKS, &position)) {
        if (strncasecmp(word, "slots=", strlen("slots=")) == 0)
            count = word + strlen("slots=");
    }
    return add_host(hosts, name, count);
}

static struct error *add_lines(struct hosts *hosts, FILE *file, const char *path)
{
    int mentions_before = hosts->mentions;
    char line[LONGEST_HOST_LINE];
    for (int number = 1; fgets(line, sizeof line, file); number++) {
        if (number > MOST_RANKS || (!strchr(line, '\n') && !feof(file)))
            return error_new(MPI_ERR_ARG,
                             "%.300s is not a host file: text of up to %d lines of up to %d bytes", path,
                             MOST_RANKS, LONGEST_HOST_LINE - 2);
        struct error *error = add_line(hosts, line);
        if (error)
            return error;
    }
    if (ferror(file))
        return error_os(MPI_ERR_ARG, errno, "cannot read the host file %.300s", path);
    if (hosts->mentions == mentions_before)
        return error_new(MPI_ERR_ARG, "the host file %.300s names no host", path);
    return NULL;
}

struct error *hosts_add_file(struct hosts *hosts, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_os(MPI_ERR_ARG, errno, "cannot read the host file %.300s", path);
    struct error *error = add_lines(hosts, file, path);
    fclose(file);
    return error;
}

/* A range such as nid[01-04] is not expanded, so one that begins like this machine's name may hold it. */
static bool may_be_this_machine(const char *item)
{
    const char *bracket = strchr(item, '[');
    return bracket ? strncasecmp(item, hosts_own_name(), bracket - item) == 0 : is_this_machine(item);
}

struct error *hosts_exclude_list(const char *list)
{
    if (strchr(list, '='))
        return error_cure(error_new(MPI_ERR_ARG, "'%.100s' is not a list of hosts to exclude", list),
                          "in `keel run`, -x means what it means to srun; set variables with --genv");
    char *copy = memory_string(list);
    bool is_excluded = false;
    for (char *rest = copy; rest;)
        is_excluded |= may_be_this_machine(strsep(&rest, ","));
    free(copy);
    if (is_excluded)
        return error_cure(error_new(MPI_ERR_ARG, "excluding '%.100s' leaves no host to run on", list),
                          "this version of Keel runs on one node, which here is %s", hosts_own_name());
    return NULL;
}

struct error *hosts_require_count(int count)
{
    return count == 1 ? NULL : with_one_node_cure(error_new(MPI_ERR_ARG, "the job asks for %d nodes", count));
}

int64_t hosts_slots(const struct hosts *hosts)
{
    return hosts->has_counts || hosts->mentions > 1 ? hosts->slots : 0;
}
