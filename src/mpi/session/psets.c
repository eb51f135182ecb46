/* psets.c - the process sets that a session can make groups from. */
#include <stdio.h>
#include <strings.h>

#include "mpi/info/info.h"
#include "mpi/session/session.h"

static const struct pset {
    const char *name;
    const struct comm *comm; /* whose members it has */
} psets[] = {{"mpi://WORLD", &comm_world}, {"mpi://SELF", &comm_self}};

enum { PSET_COUNT = COUNT_OF(psets) };

static const struct ranks *members_of(const char *name)
{
    for (int i = 0; i < PSET_COUNT; i++)
        if (strcasecmp(name, psets[i].name) == 0)
            return &psets[i].comm->group->ranks;
    return NULL;
}

static struct error *no_such_set(const char *name)
{
    struct error *error = error_new(MPI_ERR_ARG, "no process set is named \"%.80s\"", name);
    return error_cure(error, "use mpi://WORLD or mpi://SELF");
}

void psets_count(struct session *session, int *count)
{
    (void)session;
    *count = PSET_COUNT;
}

struct error *psets_get_name(struct session *session, int position, int *size, char *name)
{
    (void)session;
    if (position >= PSET_COUNT)
        return error_new(MPI_ERR_ARG, "n is %d, and there are %d process sets", position, PSET_COUNT);
    if (*size < 0)
        return error_new(MPI_ERR_ARG, "pset_len is %d, which is negative", *size);
    if (*size > 0 && !name)
        return error_new(MPI_ERR_ARG, "pset_name is a null pointer, and pset_len is %d", *size);
    *size = snprintf(name, *size, "%s", psets[position].name) + 1;
    return NULL;
}

struct error *psets_get_info(struct session *session, const char *name, struct info **info)
{
    (void)session;
    const struct ranks *members = members_of(name);
    if (!members)
        return no_such_set(name);
    char size[16];
    snprintf(size, sizeof size, "%d", members->size);
    info_create(info);
    info_put(*info, "mpi_size", size);
    return NULL;
}

struct error *psets_get_group(struct session *session, const char *name, struct group **group)
{
    const struct ranks *members = members_of(name);
    if (!members)
        return no_such_set(name);
    struct ranks copy = {0};
    ranks_append_all(&copy, members);
    *group = group_lend(group_in_session(group_new(&copy), &session->object));
    return NULL;
}
