#include "mpi/tool/tool.h"

#include <pthread.h>
#include <string.h>

#include "base/counters.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "mpi/tool/gauges.h"

static const char CATEGORY[] = "keel";

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int user_count;

void tool_enter(void)
{
    pthread_mutex_lock(&mutex);
}

int tool_leave(struct error *error)
{
    pthread_mutex_unlock(&mutex);
    if (!error)
        return MPI_SUCCESS;
    int code = error->code >= MPI_T_ERR_CANNOT_INIT ? error->code : MPI_T_ERR_INVALID;
    error_free(error);
    return code;
}

struct error *tool_init(int required, int *provided)
{
    struct error *error = job.size > 0 ? NULL : settings_load();
    if (error) {
        error_print(error); /* the caller gets only a code */
        error->code = MPI_T_ERR_CANNOT_INIT;
        return error;
    }
    user_count++;
    *provided = required;
    return NULL;
}

void tool_finalize(void)
{
    if (--user_count == 0)
        gauges_free_sessions();
}

struct error *tool_check_initialized(void)
{
    return user_count > 0 ? NULL : error_new(MPI_T_ERR_NOT_INITIALIZED, "MPI_T_init_thread was not called");
}

struct error *tool_check_index(int index, int count)
{
    return index >= 0 && index < count ? NULL : tool_refuse(MPI_T_ERR_INVALID_INDEX);
}

struct error *tool_category_index(const char *name, int *index)
{
    if (strcmp(name, CATEGORY) != 0)
        return tool_refuse(MPI_T_ERR_INVALID_NAME);
    *index = 0;
    return NULL;
}

struct error *tool_category_info(int index, const char **name, const char **help, int *controls, int *gauges,
                                 int *categories)
{
    *name = CATEGORY;
    *help = "Keel's settings and counters.";
    *controls = setting_count;
    *gauges = counter_count;
    *categories = 0;
    return tool_check_index(index, 1);
}

struct error *tool_category_size(int index, int *size, int count)
{
    *size = count;
    return tool_check_index(index, 1);
}

struct error *tool_category_members(int index, int room, int *members, int count)
{
    struct error *error = tool_check_index(index, 1);
    for (int i = 0; !error && i < count && i < room; i++)
        members[i] = i;
    return error;
}
