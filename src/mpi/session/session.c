#include "mpi/session/session.h"

#include <stdlib.h>

#include "base/memory.h"
#include "mpi/errors/errhandler.h"
#include "mpi/info/info.h"
#include "mpi/pt2pt/abandoned.h"
#include "mpi/pt2pt/buffered.h"
#include "mpi/world/library.h"
#include "msg/msg.h"

static bool was_ever_opened;

bool session_was_ever_opened(void)
{
    return was_ever_opened;
}

static struct error *check_thread_level(const struct info *info)
{
    static const char *const levels[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED",
                                         "MPI_THREAD_MULTIPLE"};
    const char *asked = info_value(info, "thread_level");
    if (!asked)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (info_says(info, "thread_level", levels[i]))
            return NULL;
    struct error *error = error_new(MPI_ERR_INFO_VALUE, "the hint thread_level is \"%.40s\"", asked);
    return error_cure(error, "name a level, from MPI_THREAD_SINGLE to MPI_THREAD_MULTIPLE");
}

static void destroy(struct object *object)
{
    struct session *session = CONTAINER_OF(object, struct session, object);
    object_release(&session->errhandler->object);
    free(session);
}

struct error *session_init(struct info *info, struct errhandler *errhandler, struct session **session)
{
    struct error *error = error_first(errhandler_check(errhandler, OBJECT_SESSION), check_thread_level(info));
    if (!error)
        error = library_enter();
    if (error)
        return error;
    was_ever_opened = true;
    *session = memory_zeroed(1, sizeof **session);
    object_init(&(*session)->object, OBJECT_SESSION, destroy);
    object_retain(&errhandler->object);
    (*session)->errhandler = errhandler;
    return NULL;
}

/* There is no barrier: once nothing is queued here, no peer needs more from this process than what is in
 * shared memory, or what the network delivers before the process exits. */
void session_finalize(struct session **session)
{
    struct session *ended = *session;
    *session = NULL;
    if (library_is_in_forked_child())
        return;
    buffered_drop(&ended->attachment);
    abandoned_await_session(&ended->object);
    if (library_users == 1) {
        library_wind_down();
        msg_flush();
    }
    library_leave();
    object_unpublish(&ended->object);
    object_release(&ended->object);
}

void session_get_info(struct session *session, struct info **info)
{
    (void)session;
    info_create(info);
    info_put(*info, "thread_level", "MPI_THREAD_MULTIPLE");
    info_put_memory_kinds(*info);
}
