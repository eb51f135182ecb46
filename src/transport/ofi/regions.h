/* regions.h - registered memory, by whichever rules the provider has asked for. */
#pragma once

#include <rdma/fi_domain.h>

#include "base/list.h"
#include "transport/net/fabric.h"

struct region {
    struct list link;
    struct fid_mr *handle;
    void *descriptor;
    void *start;
};

/* `rights` are libfabric's, such as FI_SEND and FI_REMOTE_READ. The endpoint must be enabled. */
struct error *regions_open(void *start, int64_t bytes, uint64_t rights, struct region **region);
void regions_close(struct region *region);
void regions_close_all(void);

bool regions_write_ticket(struct region *region, struct ticket *ticket);
uint64_t regions_key_of(const struct ticket *ticket);
