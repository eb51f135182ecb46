/* split_type.c - dividing a communicator by the resources that its members share.
 *
 * A process that passes MPI_UNDEFINED cannot know what the others ask for. So every type begins with one
 * split, and whatever else it needs happens within the parts.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/hardware.h"
#include "mpi/info/info.h"

static const char RESOURCE_KEY[] = "mpi_hw_resource_type";
static const char PROCESS_SET_KEY[] = "mpi_pset_name";

enum { MOST_NAMES = 4 };

/* The standard leaves the names open. Programs use hwloc's, of which the first here is the one reported. */
static const char NAMES[HARDWARE_LEVELS][MOST_NAMES][20] = {
    [LEVEL_MACHINE] = {"Machine", "mpi_shared_memory"},
    [LEVEL_PACKAGE] = {"Package", "Socket"},
    [LEVEL_DIE] = {"Die"},
    [LEVEL_NUMA_NODE] = {"NUMANode", "NUMA"},
    [LEVEL_L3_CACHE] = {"L3Cache", "L3uCache", "L3dCache"},
    [LEVEL_L2_CACHE] = {"L2Cache", "L2uCache", "L2dCache"},
    [LEVEL_L1_CACHE] = {"L1Cache", "L1uCache", "L1dCache"},
    [LEVEL_CORE] = {"Core"},
    [LEVEL_THREAD] = {"PU", "HWThread"},
};

struct uri {
    char text[32];
};

static struct uri uri_of(const char *name)
{
    struct uri uri;
    snprintf(uri.text, sizeof uri.text, "hwloc://%.20s", name);
    return uri;
}

static bool asks_for(const struct info *info, enum hardware_level level)
{
    for (int i = 0; i < MOST_NAMES && NAMES[level][i][0]; i++) {
        const char *name = NAMES[level][i];
        if (info_says(info, RESOURCE_KEY, name) || info_says(info, RESOURCE_KEY, uri_of(name).text))
            return true;
    }
    return false;
}

static int color_at(const struct hardware_place *place, enum hardware_level level)
{
    return place->parts[level] < 0 ? MPI_UNDEFINED : place->parts[level] * HARDWARE_LEVELS + (int)level;
}

static int guided_color(const struct info *info)
{
    for (enum hardware_level level = 0; level < HARDWARE_LEVELS; level++) {
        if (asks_for(info, level)) {
            struct hardware_place place = hardware_locate();
            return color_at(&place, level);
        }
    }
    return MPI_UNDEFINED;
}

/* Replaces `part` by a piece of itself. */
static struct error *split_further(struct comm **part, int color)
{
    struct comm *whole = *part;
    *part = NULL;
    struct error *error = comm_split(whole, color, 0, part);
    object_release(&whole->object);
    return error;
}

/* HARDWARE_LEVELS if there is none. */
static enum hardware_level first_dividing_level(const struct hardware_place *places, int count)
{
    for (enum hardware_level level = 0; level < HARDWARE_LEVELS; level++)
        for (int i = 1; i < count; i++)
            if (color_at(&places[i], level) != color_at(&places[0], level))
                return level;
    return HARDWARE_LEVELS;
}

static struct error *split_at_dividing_level(struct comm **part, enum hardware_level *level)
{
    struct hardware_place own = hardware_locate();
    struct hardware_place *places = memory_zeroed(comm_size(*part), sizeof *places);
    struct buffer sent = buffer_of_bytes(&own, sizeof own);
    struct buffer each = buffer_of_bytes(places, sizeof *places);
    struct error *error = coll_allgather(coll_local((*part)->coll), &sent, &each);
    *level = error ? HARDWARE_LEVELS : first_dividing_level(places, comm_size(*part));
    free(places);
    int color = *level < HARDWARE_LEVELS ? color_at(&own, *level) : MPI_UNDEFINED;
    return error_first(error, split_further(part, color));
}

static int member_count(const struct comm *comm)
{
    return comm_size(comm) + (comm_is_inter(comm) ? comm->remote_group->ranks.size : 0);
}

/* `part` is the node's share of `comm`, which will do if it is not all of it. */
static struct error *split_unguided(const struct comm *comm, struct info *info, struct comm **part)
{
    enum hardware_level level = LEVEL_MACHINE;
    struct error *error =
        member_count(*part) < member_count(comm) ? NULL : split_at_dividing_level(part, &level);
    if (*part && info && info != &info_env)
        info_put(info, RESOURCE_KEY, uri_of(NAMES[level][0]).text);
    return error;
}

static struct error *split_by_process_set(struct comm *comm, int key, const struct info *info,
                                          struct comm **part)
{
    struct ranks members = {0};
    if (info_says(info, PROCESS_SET_KEY, "mpi://WORLD"))
        ranks_append_run(&members, 0, 1, job.size);
    else if (info_says(info, PROCESS_SET_KEY, "mpi://SELF"))
        ranks_append(&members, job.rank);
    struct error *error = comm_split_among(comm, members.size > 0 ? 0 : MPI_UNDEFINED, key, &members, part);
    ranks_clear(&members);
    return error;
}

static struct error *split_by_folder(struct comm *comm, int key, const struct info *info, struct comm **part)
{
    struct comm *willing = NULL;
    struct error *error = comm_split(comm, 0, key, &willing);
    if (error)
        return error;
    error = comm_split_by_folder(willing, info_value(info, "nbhd_common_dirname"), part);
    object_release(&willing->object);
    return error;
}

static struct error *split_by_hardware(struct comm *comm, int type, int key, struct info *info,
                                       struct comm **part)
{
    bool is_guided = type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    struct error *error =
        comm_split_among(comm, type == MPI_UNDEFINED ? MPI_UNDEFINED : 0, key, &job.neighbours, part);
    if (!*part || type == MPI_COMM_TYPE_SHARED)
        return error;
    return is_guided ? split_further(part, guided_color(info)) : split_unguided(comm, info, part);
}

struct error *comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **part)
{
    struct error *error = NULL;
    if (type == MPIX_COMM_TYPE_NEIGHBORHOOD)
        error = split_by_folder(comm, key, info, part);
    else if (type == MPI_COMM_TYPE_RESOURCE_GUIDED && info_value(info, PROCESS_SET_KEY))
        error = split_by_process_set(comm, key, info, part);
    else
        error = split_by_hardware(comm, type, key, info, part);
    if (*part)
        comm_set_info(*part, info);
    return error;
}

void comm_get_resource_info(struct info **info)
{
    struct hardware_place place = hardware_locate();
    info_create(info);
    for (enum hardware_level level = 0; level < HARDWARE_LEVELS; level++)
        if (place.parts[level] != HARDWARE_UNKNOWN)
            info_put(*info, uri_of(NAMES[level][0]).text,
                     place.parts[level] == HARDWARE_SPREAD ? "false" : "true");
}
