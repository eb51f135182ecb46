/* call_site.h - the MPI call that is being served, for what a rank tells of its wait.
 *
 * Threads: it belongs to the holder of the library's lock. lock_resume() puts it back.
 */
#pragma once

struct call_site {
    const char *name; /* NULL before the first call */
    const void *return_address;
};

extern struct call_site call_site;

/* Set by a layer of bindings on top, to lead from its own code to its caller's. */
extern const void *(*call_site_redirect)(const void *return_address);

static inline const void *call_site_origin(void)
{
    return call_site_redirect ? call_site_redirect(call_site.return_address) : call_site.return_address;
}
