/* shm.h - the transport between the ranks of a node. */
#pragma once

#include "transport/transport.h"

extern const struct transport shm_transport;

/* The table's calls of these names, for fast paths that want them inlined. */
struct room shm_reserve(struct link *base, int64_t least, int64_t most);
bool shm_commit(struct link *base);
bool shm_poll(void);
