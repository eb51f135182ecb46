/* What the flags about hosts do. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/actions.h"
#include "cli/values.h"
#include "launch/format.h"
#include "launch/planner/hostfile.h"

static const struct {
    const char *name;
    enum start_method method;
} start_methods[] = {
    {"ssh", START_SSH},   {"slurm", START_SRUN},  {"srun", START_SRUN},
    {"pals", START_PALS}, {"aprun", START_APRUN}, {"fork", START_FORK},
};

struct error *set_node_count(struct invocation *invocation, const struct given *given)
{
    return value_count(given, given->value, &invocation->order.node_count);
}

/* Each list is within the limit, but thousands of programs could each have one. */
static struct error *count_mentions(struct invocation *invocation, int added)
{
    invocation->hosts_named += added;
    if (invocation->hosts_named > 2 * MOST_HOSTS)
        return error_new(MPI_ERR_ARG, "the lists and files name over %d hosts in all", 2 * MOST_HOSTS);
    return NULL;
}

static struct error *add_list(struct invocation *invocation, const struct given *given, struct roster *roster)
{
    int mentions_before = roster->mention_count;
    struct error *error = error_within(roster_add_list(roster, given->value), "%s", given->name);
    return error ? error : count_mentions(invocation, roster->mention_count - mentions_before);
}

static struct error *add_file(struct invocation *invocation, const char *path, struct roster *roster)
{
    int mentions_before = roster->mention_count;
    struct error *error = hostfile_read(path, roster);
    return error ? error : count_mentions(invocation, roster->mention_count - mentions_before);
}

/* As for srun, a value with a slash is the path of a file. */
static struct error *add_list_or_file(struct invocation *invocation, const struct given *given,
                                      struct roster *roster)
{
    if (strchr(given->value, '/'))
        return add_file(invocation, given->value, roster);
    return add_list(invocation, given, roster);
}

struct error *add_hosts(struct invocation *invocation, const struct given *given)
{
    struct roster *list = &order_last_program(&invocation->order)->host_list;
    struct error *error = add_list_or_file(invocation, given, list);
    if (!error && list->host_count == 0)
        error = error_new(MPI_ERR_ARG, "%s names no host", given->name);
    return error;
}

struct error *add_host_file(struct invocation *invocation, const struct given *given)
{
    return add_file(invocation, given->value, &order_last_program(&invocation->order)->host_file);
}

/* An empty list is no mistake here: scripts pass the bad nodes that they know of, which may be none. */
struct error *exclude_hosts(struct invocation *invocation, const struct given *given)
{
    if (strchr(given->value, '='))
        return error_cure(error_new(MPI_ERR_ARG, "'%.100s' is not a list of hosts to exclude", given->value),
                          "in `keel run`, -x means what it means to srun; set variables with --genv");
    return add_list_or_file(invocation, given, &invocation->order.excluded);
}

struct error *deal_in_turn(struct invocation *invocation, const struct given *given)
{
    invocation->order.distribution = DISTRIBUTION_CYCLIC;
    return NULL;
}

/* What srun has after a colon is about sockets, and only its first part about hosts. */
struct error *set_distribution(struct invocation *invocation, const struct given *given)
{
    if (strncasecmp(given->value, "block", strlen("block")) == 0)
        invocation->order.distribution = DISTRIBUTION_SPREAD;
    else if (strncasecmp(given->value, "cyclic", strlen("cyclic")) == 0)
        invocation->order.distribution = DISTRIBUTION_CYCLIC;
    bool is_plain = strcasecmp(given->value, "block") == 0 || strcasecmp(given->value, "cyclic") == 0;
    const char *colon = strchr(given->value, ':');
    if (colon && invocation->order.distribution != DISTRIBUTION_UNSTATED)
        return pass_over(invocation, &(struct given){.name = "the distribution's", .value = colon});
    return is_plain ? NULL : pass_over(invocation, given);
}

/* Hydra knows more ways, such as pbs and lsf. For those, the usual choice is the nearest. */
struct error *set_start_method(struct invocation *invocation, const struct given *given)
{
    for (size_t i = 0; i < COUNT_OF(start_methods); i++) {
        if (strcasecmp(given->value, start_methods[i].name) == 0) {
            invocation->order.start_method = start_methods[i].method;
            invocation->order.has_start_method = true;
            return NULL;
        }
    }
    return pass_over(invocation, given);
}

/* Relays and spawned jobs run it from other directories. */
struct error *set_start_program(struct invocation *invocation, const struct given *given)
{
    static char *absolute;
    bool is_relative = given->value[0] != '/' && strchr(given->value, '/');
    char *here = is_relative ? getcwd(NULL, 0) : NULL;
    free(absolute);
    absolute = here ? format_string("%s/%s", here, given->value) : NULL;
    free(here);
    invocation->order.start_program = absolute ?: given->value;
    return NULL;
}
