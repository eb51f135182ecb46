/* library.h - libfabric itself, loaded on first need and never unloaded.
 *
 * Only these few calls are symbols. All others are inline, and go through the tables of an open object.
 */
#pragma once

#include <rdma/fabric.h>

#include "base/error.h"

/* The longest message that cxi is set to send at once. */
enum { CXI_EAGER_BYTES = 16 << 10 };

struct libfabric {
    __typeof__(fi_version) *version;
    __typeof__(fi_strerror) *strerror;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
};

/* Valid once library_load() has succeeded. */
extern struct libfabric libfabric;

struct error *library_load(void);

/* What matches the hints, or NULL. Release with libfabric.freeinfo(). */
struct fi_info *library_ask(const struct fi_info *hints);
