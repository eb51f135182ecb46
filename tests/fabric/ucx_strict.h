/* A libucp.so.0 for tests. It stands before the real one, and is as hard to please as UCX's rules allow: it
 * reorders active messages, ends requests late, keeps puts back until a flush, refuses registrations (of
 * read-only memory always), and aborts on a broken rule.
 *
 * STRICT_UCX     the real library's path
 * STRICT_REFUSE  which registrations to refuse: all from the `first` user buffer on, all after the `100`th
 * (or another number), or half of them at `random`. A context's very first is Keel's send buffers. SEED of
 * the random choices
 * STRICT_MINOR   the release to claim, such as 15 for 1.15
 *
 * It serves one worker, and one thread at a time.
 */
#pragma once

#include <stdbool.h>
#include <ucp/api/ucp.h>

/* The real library's function of that name. */
#define REAL(function) ((__typeof__(function) *)real_function(#function))
void *real_function(const char *name);

/* Aborts unless the rule is kept. */
void require(bool is_kept, const char *breach);

bool toss(void);
bool is_set_to(const char *variable, const char *value);

/* What ucp_mem_h and ucp_rkey_h point to here. */
struct mapping {
    ucp_mem_h real;
    uintptr_t start, end;
    int users;
    unsigned protection;
};

struct key {
    ucp_rkey_h real;
    ucp_ep_h endpoint;
    uintptr_t start, end;
    int users;
    unsigned protection;
};

/* The mapping that a request names, which must hold the buffer. NULL where it must name none. */
struct mapping *mapping_of(const ucp_request_param_t *request, const void *buffer, size_t bytes);

/* Calls back for some of the requests that have ended, and says for how many. */
unsigned requests_report(void);
bool requests_are_unreported(void);
