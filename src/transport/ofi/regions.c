#include "transport/ofi/regions.h"

#include <rdma/fi_errno.h>
#include <string.h>

#include "base/memory.h"
#include "base/random_name.h"
#include "transport/ofi/library.h"
#include "transport/ofi/port.h"

/* On cxi, lower keys select a scarce kind of region. */
enum { FIRST_KEY = 100, MOST_KEYS_TRIED = 1024 };

static struct list regions = {&regions, &regions};
static uint64_t last_key; /* 0 before the first */

/* A provider serves reads and writes to anyone who names a region's key, so keys start at a secret place. */
static uint64_t next_key(void)
{
    size_t key_bytes = port.offer->domain_attr->mr_key_size;
    uint64_t end = key_bytes < sizeof last_key ? UINT64_C(1) << (8 * key_bytes) : FI_KEY_NOTAVAIL;
    last_key = last_key == 0 ? random_name_number() % end : last_key + 1;
    if (last_key < FIRST_KEY || last_key == end)
        last_key = FIRST_KEY;
    return last_key;
}

/* Short keys come round again, and may then still be in use. */
static int register_memory(void *start, int64_t bytes, uint64_t rights, struct fid_mr **handle)
{
    if (port_demands(FI_MR_PROV_KEY))
        return fi_mr_reg(port.domain, start, bytes, rights, 0, 0, 0, handle, NULL);
    int result = -FI_ENOKEY;
    for (int tries = 0; result == -FI_ENOKEY && tries < MOST_KEYS_TRIED; tries++)
        result = fi_mr_reg(port.domain, start, bytes, rights, 0, next_key(), 0, handle, NULL);
    return result;
}

/* Closes the region if that fails. */
static int attach_to_endpoint(struct fid_mr *handle)
{
    int result = fi_mr_bind(handle, &port.endpoint->fid, 0);
    if (result == 0)
        result = fi_mr_enable(handle);
    if (result != 0)
        fi_close(&handle->fid);
    return result;
}

struct error *regions_open(void *start, int64_t bytes, uint64_t rights, struct region **region)
{
    struct fid_mr *handle = NULL;
    int result = register_memory(start, bytes, rights, &handle);
    if (result == 0 && port_demands(FI_MR_ENDPOINT))
        result = attach_to_endpoint(handle);
    if (result != 0)
        return error_new(MPI_ERR_NO_MEM, "libfabric's provider %s: %s", port.offer->fabric_attr->prov_name,
                         libfabric.strerror(-result));
    *region = memory_alloc(sizeof **region);
    **region = (struct region){.handle = handle, .descriptor = fi_mr_desc(handle), .start = start};
    list_append(&regions, &(*region)->link);
    return NULL;
}

void regions_close(struct region *region)
{
    fi_close(&region->handle->fid);
    list_remove(&region->link);
    free(region);
}

void regions_close_all(void)
{
    for (struct list *at = regions.next; at != &regions; at = at->next)
        fi_close(&CONTAINER_OF(at, struct region, link)->handle->fid);
    list_free_items(&regions);
}

bool regions_write_ticket(struct region *region, struct ticket *ticket)
{
    uint64_t key = fi_mr_key(region->handle);
    ticket->address = port_demands(FI_MR_VIRT_ADDR) ? (uintptr_t)region->start : 0;
    ticket->key_bytes = sizeof key;
    memcpy(ticket->key, &key, sizeof key);
    return key != FI_KEY_NOTAVAIL;
}

uint64_t regions_key_of(const struct ticket *ticket)
{
    uint64_t key = 0;
    memcpy(&key, ticket->key, sizeof key);
    return key;
}
