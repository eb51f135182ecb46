#include "transport/ucx/library.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/symbols.h"

struct ucx_calls ucx;
char ucx_version[32];
bool ucx_frees_handles;

static const struct symbol symbols[] = {
    {"ucp_get_version", &ucx.get_version},
    {"ucp_init_version", &ucx.init_version},
    {"ucp_context_print_info", &ucx.context_print_info},
    {"ucp_cleanup", &ucx.cleanup},
    {"ucp_worker_create", &ucx.worker_create},
    {"ucp_worker_query", &ucx.worker_query},
    {"ucp_worker_release_address", &ucx.worker_release_address},
    {"ucp_worker_set_am_recv_handler", &ucx.worker_set_am_recv_handler},
    {"ucp_worker_progress", &ucx.worker_progress},
    {"ucp_worker_get_efd", &ucx.worker_get_efd},
    {"ucp_worker_arm", &ucx.worker_arm},
    {"ucp_worker_destroy", &ucx.worker_destroy},
    {"ucp_ep_create", &ucx.ep_create},
    {"ucp_ep_flush_nbx", &ucx.ep_flush_nbx},
    {"ucp_ep_close_nbx", &ucx.ep_close_nbx},
    {"ucp_am_send_nbx", &ucx.am_send_nbx},
    {"ucp_get_nbx", &ucx.get_nbx},
    {"ucp_put_nbx", &ucx.put_nbx},
    {"ucp_request_free", &ucx.request_free},
    {"ucp_mem_map", &ucx.mem_map},
    {"ucp_mem_unmap", &ucx.mem_unmap},
    {"ucp_rkey_pack", &ucx.rkey_pack},
    {"ucp_rkey_buffer_release", &ucx.rkey_buffer_release},
    {"ucp_ep_rkey_unpack", &ucx.ep_rkey_unpack},
    {"ucp_rkey_destroy", &ucx.rkey_destroy},
    {"ucs_status_string", &ucx.status_string},
    {"ucs_log_push_handler", &ucx.log_push_handler},
};

/* UCX has a thread of its own, which logs too. */
static atomic_bool is_quiet;
static _Thread_local bool is_hushing;
static char complaint[200]; /* of that thread. Thread-local room is scarce: see base/lock.c */

/* These complain of connections that fail, which the endpoint's handler hears of too. A rank that has lost a
 * peer should leave the report to the one who knows why. */
static bool tells_of_connections(const char *file)
{
    return strstr(file, "tcp_cm.c") || strstr(file, "tcp_ep.c");
}

static ucs_log_func_rc_t on_log(const char *file, unsigned line, const char *function, ucs_log_level_t level,
                                const ucs_log_component_config_t *component, const char *format,
                                va_list arguments)
{
    (void)line;
    (void)function;
    (void)component;
    if (level != UCS_LOG_LEVEL_ERROR && level != UCS_LOG_LEVEL_WARN)
        return UCS_LOG_FUNC_RC_CONTINUE;
    if (!is_quiet)
        return tells_of_connections(file) ? UCS_LOG_FUNC_RC_STOP : UCS_LOG_FUNC_RC_CONTINUE;
    if (is_hushing && !complaint[0])
        vsnprintf(complaint, sizeof complaint, format, arguments);
    return UCS_LOG_FUNC_RC_STOP;
}

/* Without its cache, 1.15 takes the caller's handle for one of its own, but only in the new protocols. */
static bool frees_handles(unsigned minor)
{
    const char *new_protocols = getenv("UCX_PROTO_ENABLE");
    return minor == 15 && new_protocols && !strchr("nN0", new_protocols[0]);
}

static struct error *check_version(void)
{
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    ucx.get_version(&major, &minor, &release);
    if (major != UCX_LEAST_MAJOR || minor < UCX_LEAST_MINOR)
        return error_new(MPI_ERR_OTHER, "UCX %u.%u is installed, but %d.%d or a later %d.x is needed", major,
                         minor, UCX_LEAST_MAJOR, UCX_LEAST_MINOR, UCX_LEAST_MAJOR);
    snprintf(ucx_version, sizeof ucx_version, "%u.%u.%u", major, minor, release);
    ucx_frees_handles = frees_handles(minor);
    return NULL;
}

struct error *ucx_load(void)
{
    if (ucx_version[0])
        return NULL;
    struct error *error = symbols_load("libucp.so.0", symbols, COUNT_OF(symbols));
    if (error)
        return error_cure(error, "install UCX (Debian: libucx0, Red Hat: ucx)");
    error = check_version();
    if (!error && !getenv("UCX_LOG_LEVEL"))
        ucx.log_push_handler(on_log);
    return error;
}

void ucx_hush(bool is_hushed)
{
    is_quiet = is_hushing = is_hushed;
    complaint[0] = '\0';
}

struct error *ucx_error(ucs_status_t status, const char *action)
{
    return error_new(MPI_ERR_OTHER, "UCX cannot %s: %s", action,
                     is_hushing && complaint[0] ? complaint : ucx.status_string(status));
}
