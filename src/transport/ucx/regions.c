#include "transport/ucx/regions.h"

#include <string.h>

#include "base/memory.h"

static struct list regions = {&regions, &regions};

struct error *ucx_pin(void *start, int64_t bytes, enum access access, struct region **region)
{
    static const unsigned protections[] = {
        [ACCESS_SEND] = UCP_MEM_MAP_PROT_LOCAL_READ,
        [ACCESS_READ_BY_OTHERS] = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_REMOTE_READ,
        [ACCESS_READ_INTO] = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE,
        [ACCESS_WRITE_FROM] = UCP_MEM_MAP_PROT_LOCAL_READ,
        [ACCESS_STAGE] = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE,
        [ACCESS_SHOW] = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE |
                        UCP_MEM_MAP_PROT_REMOTE_READ | UCP_MEM_MAP_PROT_REMOTE_WRITE,
    };
    ucp_mem_map_params_t wishes = {.field_mask =
                                       UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                                       UCP_MEM_MAP_PARAM_FIELD_PROT | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
                                   .address = start,
                                   .length = bytes,
                                   .prot = protections[access],
                                   .memory_type = UCS_MEMORY_TYPE_HOST};
    ucp_mem_h handle = NULL;
    ucx_hush(true); /* UCX would print every refusal */
    ucs_status_t status = ucx.mem_map(ucx_context, &wishes, &handle);
    struct error *refusal = status == UCS_OK ? NULL : ucx_error(status, "map it");
    ucx_hush(false);
    if (refusal)
        return refusal;
    *region = memory_alloc(sizeof **region);
    **region = (struct region){.handle = handle, .start = start};
    list_append(&regions, &(*region)->link);
    return NULL;
}

void ucx_unpin(struct region *region)
{
    ucx.mem_unmap(ucx_context, region->handle);
    list_remove(&region->link);
    free(region);
}

bool ucx_write_ticket(struct region *region, struct ticket *ticket)
{
    void *key = NULL;
    size_t bytes = 0;
    if (ucx.rkey_pack(ucx_context, region->handle, &key, &bytes) != UCS_OK)
        return false;
    bool fits = bytes <= TICKET_KEY_LIMIT;
    if (fits) {
        ticket->address = (uintptr_t)region->start;
        ticket->key_bytes = (int64_t)bytes;
        memcpy(ticket->key, key, bytes);
    }
    ucx.rkey_buffer_release(key);
    return fits;
}

void ucx_unpin_all(void)
{
    for (struct list *at = regions.next; at != &regions; at = at->next)
        ucx.mem_unmap(ucx_context, CONTAINER_OF(at, struct region, link)->handle);
    list_free_items(&regions);
}
