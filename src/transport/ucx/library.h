/* library.h - UCX's functions, loaded when they are first needed and never unloaded. */
#pragma once

#include <stdbool.h>
#include <ucp/api/ucp.h>
#include <ucs/debug/log_def.h>

#include "base/error.h"

struct ucx_calls {
    __typeof__(ucp_get_version) *get_version;
    __typeof__(ucp_init_version) *init_version;
    __typeof__(ucp_context_print_info) *context_print_info;
    __typeof__(ucp_cleanup) *cleanup;
    __typeof__(ucp_worker_create) *worker_create;
    __typeof__(ucp_worker_query) *worker_query;
    __typeof__(ucp_worker_release_address) *worker_release_address;
    __typeof__(ucp_worker_set_am_recv_handler) *worker_set_am_recv_handler;
    __typeof__(ucp_worker_progress) *worker_progress;
    __typeof__(ucp_worker_get_efd) *worker_get_efd;
    __typeof__(ucp_worker_arm) *worker_arm;
    __typeof__(ucp_worker_destroy) *worker_destroy;
    __typeof__(ucp_ep_create) *ep_create;
    __typeof__(ucp_ep_flush_nbx) *ep_flush_nbx;
    __typeof__(ucp_ep_close_nbx) *ep_close_nbx;
    __typeof__(ucp_am_send_nbx) *am_send_nbx;
    __typeof__(ucp_get_nbx) *get_nbx;
    __typeof__(ucp_put_nbx) *put_nbx;
    __typeof__(ucp_request_free) *request_free;
    __typeof__(ucp_mem_map) *mem_map;
    __typeof__(ucp_mem_unmap) *mem_unmap;
    __typeof__(ucp_rkey_pack) *rkey_pack;
    __typeof__(ucp_rkey_buffer_release) *rkey_buffer_release;
    __typeof__(ucp_ep_rkey_unpack) *ep_rkey_unpack;
    __typeof__(ucp_rkey_destroy) *rkey_destroy;
    __typeof__(ucs_status_string) *status_string;
    __typeof__(ucs_log_push_handler) *log_push_handler;
};

/* The first release that takes a registration with a request. Nothing newer is used. */
enum { UCX_LEAST_MAJOR = 1, UCX_LEAST_MINOR = 13 };

/* These are valid once ucx_load() has succeeded. */
extern struct ucx_calls ucx;
extern char ucx_version[32];
extern bool ucx_frees_handles; /* of the regions that a request names, when the request ends */

struct error *ucx_load(void);

/* Keeps UCX's warnings off the terminal while a failure is expected or harmless. */
void ucx_hush(bool is_hushed);

/* "UCX cannot ACTION: ...", with the first thing that UCX has said to this thread since it was hushed. */
COLD struct error *ucx_error(ucs_status_t status, const char *action);
