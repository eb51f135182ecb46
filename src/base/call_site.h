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
