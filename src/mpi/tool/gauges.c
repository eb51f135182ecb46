#include "mpi/tool/gauges.h"

#include <string.h>

#include "base/list.h"
#include "base/memory.h"
#include "mpi/tool/tool.h"

struct gauge {
    struct list link;
    const struct counter *counter;
    bool is_running;
    int64_t sum;     /* up to the last start */
    int64_t started; /* the counter's value then */
};

struct tool_session {
    struct list link;
    struct list gauges;
};

static const uintptr_t ALL_HANDLES = 1; /* in both ABIs */

static struct list sessions = {&sessions, &sessions};

static bool is_sum(const struct counter *counter)
{
    return counter->class == MPI_T_PVAR_CLASS_COUNTER || counter->class == MPI_T_PVAR_CLASS_AGGREGATE;
}

/* Not under the library's lock, whose holder may be in a callback that waits for the tool interface's. */
static int64_t value_of(const struct counter *counter)
{
    return __atomic_load_n(counter->value, __ATOMIC_RELAXED);
}

struct error *gauge_index(const char *name, int class, int *index)
{
    for (int i = 0; i < counter_count; i++) {
        if (strcmp(name, counter_table[i].name) == 0 && class == counter_table[i].class) {
            *index = i;
            return NULL;
        }
    }
    return tool_refuse(MPI_T_ERR_INVALID_NAME);
}

struct error *gauge_info(int index, const char **name, int *verbosity, int *class, int *datatype,
                         void **choices, const char **help, int *binding, int *is_read_only,
                         int *is_continuous, int *is_atomic)
{
    struct error *error = tool_check_index(index, counter_count);
    if (error)
        return error;
    const struct counter *counter = &counter_table[index];
    *name = counter->name;
    *verbosity = MPI_T_VERBOSITY_USER_BASIC;
    *class = counter->class;
    *datatype = HANDLE_UNSIGNED_LONG_LONG;
    *choices = NULL;
    *help = counter->help;
    *binding = MPI_T_BIND_NO_OBJECT;
    *is_read_only = *is_continuous = !is_sum(counter);
    *is_atomic = is_sum(counter);
    return NULL;
}

/* Sessions and gauges begin with their link. */
static bool is_among(const struct list *list, const void *item)
{
    for (const struct list *link = list->next; link != list; link = link->next) {
        if (link == item)
            return true;
    }
    return false;
}

static struct error *check_session(const struct tool_session *session)
{
    return is_among(&sessions, session) ? NULL : tool_refuse(MPI_T_ERR_INVALID_SESSION);
}

static struct error *check_gauge(const struct tool_session *session, const struct gauge *gauge)
{
    struct error *error = check_session(session);
    return error || is_among(&session->gauges, gauge) ? error : tool_refuse(MPI_T_ERR_INVALID_HANDLE);
}

void gauges_create_session(void **session)
{
    struct tool_session *created = memory_alloc(sizeof *created);
    list_init(&created->gauges);
    list_append(&sessions, &created->link);
    *session = created;
}

struct error *gauges_free_session(void **session)
{
    struct tool_session *freed = *session;
    struct error *error = check_session(freed);
    if (error)
        return error;
    list_free_items(&freed->gauges);
    list_remove(&freed->link);
    free(freed);
    *session = NULL;
    return NULL;
}

void gauges_free_sessions(void)
{
    for (struct list *link = sessions.next; link != &sessions; link = link->next)
        list_free_items(&CONTAINER_OF(link, struct tool_session, link)->gauges);
    list_free_items(&sessions);
}

struct error *gauge_open(void *session, int index, void **handle, int *count)
{
    struct error *error = error_first(check_session(session), tool_check_index(index, counter_count));
    if (error)
        return error;
    struct gauge *gauge = memory_alloc(sizeof *gauge);
    *gauge = (struct gauge){.counter = &counter_table[index], .is_running = !is_sum(&counter_table[index])};
    list_append(&((struct tool_session *)session)->gauges, &gauge->link);
    *handle = gauge;
    *count = 1;
    return NULL;
}

struct error *gauge_close(void *session, void **handle)
{
    struct gauge *gauge = *handle;
    struct error *error = check_gauge(session, gauge);
    if (error)
        return error;
    list_remove(&gauge->link);
    free(gauge);
    *handle = NULL;
    return NULL;
}

/* Brings `sum` up to now. */
static void settle(struct gauge *gauge)
{
    int64_t now = value_of(gauge->counter);
    if (gauge->is_running)
        gauge->sum += now - gauge->started;
    gauge->started = now;
}

static void act(struct gauge *gauge, enum gauge_action action)
{
    settle(gauge);
    if (action == GAUGE_RESET)
        gauge->sum = 0;
    else
        gauge->is_running = action == GAUGE_START;
}

static struct error *check_changeable(const struct tool_session *session, const struct gauge *gauge,
                                      int refusal)
{
    struct error *error = check_gauge(session, gauge);
    return error || is_sum(gauge->counter) ? error : error_new(refusal, "the variable can only be read");
}

struct error *gauge_act(void *session, void *handle, enum gauge_action action)
{
    if ((uintptr_t)handle != ALL_HANDLES) {
        int refusal = action == GAUGE_RESET ? MPI_T_ERR_PVAR_NO_WRITE : MPI_T_ERR_PVAR_NO_STARTSTOP;
        struct error *error = check_changeable(session, handle, refusal);
        if (!error)
            act(handle, action);
        return error;
    }
    struct error *error = check_session(session);
    if (error)
        return error;
    struct list *gauges = &((struct tool_session *)session)->gauges;
    for (struct list *link = gauges->next; link != gauges; link = link->next) {
        struct gauge *gauge = CONTAINER_OF(link, struct gauge, link);
        if (is_sum(gauge->counter))
            act(gauge, action);
    }
    return NULL;
}

struct error *gauge_read(void *session, void *handle, void *value, bool also_resets)
{
    struct gauge *gauge = handle;
    struct error *error =
        also_resets ? check_changeable(session, gauge, MPI_T_ERR_PVAR_NO_WRITE) : check_gauge(session, gauge);
    if (error)
        return error;
    settle(gauge);
    memcpy(value, &gauge->sum, sizeof gauge->sum);
    if (also_resets)
        gauge->sum = 0;
    return NULL;
}

struct error *gauge_write(void *session, void *handle, const void *value)
{
    struct gauge *gauge = handle;
    struct error *error = check_changeable(session, gauge, MPI_T_ERR_PVAR_NO_WRITE);
    if (error)
        return error;
    settle(gauge);
    memcpy(&gauge->sum, value, sizeof gauge->sum);
    return NULL;
}
