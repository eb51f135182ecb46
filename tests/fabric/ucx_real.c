/* The way to the real UCX, and the calls that pass straight through. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <ucs/debug/log_def.h>

#include "ucx_strict.h"

void require(bool is_kept, const char *breach)
{
    if (is_kept)
        return;
    fprintf(stderr, "strict ucx: %s\n", breach);
    abort();
}

void *real_function(const char *name)
{
    static void *library;
    if (!library) {
        const char *path = getenv("STRICT_UCX");
        library = dlopen(path ? path : SYSTEM_UCX, RTLD_NOW | RTLD_LOCAL);
        require(library != NULL, "cannot load the real library");
    }
    void *function = dlsym(library, name);
    require(function != NULL, "the real library lacks a function");
    return function;
}

bool toss(void)
{
    static unsigned short state[3];
    static bool is_seeded;
    if (!is_seeded) {
        const char *seed = getenv("SEED");
        state[1] = seed ? strtoul(seed, NULL, 10) : 1;
        is_seeded = true;
    }
    return erand48(state) < 0.5;
}

bool is_set_to(const char *variable, const char *value)
{
    const char *found = getenv(variable);
    return found && strcmp(found, value) == 0;
}

void ucp_get_version(unsigned *major_version, unsigned *minor_version, unsigned *release_number)
{
    REAL(ucp_get_version)(major_version, minor_version, release_number);
    const char *claimed = getenv("STRICT_MINOR");
    if (claimed)
        *minor_version = strtoul(claimed, NULL, 10);
}

ucs_status_t ucp_init_version(unsigned api_major_version, unsigned api_minor_version,
                              const ucp_params_t *params, const ucp_config_t *config,
                              ucp_context_h *context_p)
{
    return REAL(ucp_init_version)(api_major_version, api_minor_version, params, config, context_p);
}

void ucp_context_print_info(ucp_context_h context, FILE *stream)
{
    REAL(ucp_context_print_info)(context, stream);
}

ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                               ucp_worker_h *worker_p)
{
    return REAL(ucp_worker_create)(context, params, worker_p);
}

ucs_status_t ucp_worker_query(ucp_worker_h worker, ucp_worker_attr_t *attr)
{
    return REAL(ucp_worker_query)(worker, attr);
}

void ucp_worker_release_address(ucp_worker_h worker, ucp_address_t *address)
{
    REAL(ucp_worker_release_address)(worker, address);
}

ucs_status_t ucp_worker_get_efd(ucp_worker_h worker, int *fd)
{
    return REAL(ucp_worker_get_efd)(worker, fd);
}

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    return REAL(ucp_ep_create)(worker, params, ep_p);
}

const char *ucs_status_string(ucs_status_t status)
{
    return REAL(ucs_status_string)(status);
}

void ucs_log_push_handler(ucs_log_func_t handler)
{
    REAL(ucs_log_push_handler)(handler);
}
