/* regions.h - memory that is registered with UCX. The first three calls are those of fabric.h. */
#pragma once

#include "base/list.h"
#include "transport/ucx/worker.h"

struct region {
    struct list link;
    ucp_mem_h handle;
    void *start;
};

struct error *ucx_pin(void *start, int64_t bytes, enum access access, struct region **region);
void ucx_unpin(struct region *region);
bool ucx_write_ticket(struct region *region, struct ticket *ticket);

void ucx_unpin_all(void);
