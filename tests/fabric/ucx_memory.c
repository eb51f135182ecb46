/* Registrations and remote keys. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ucx_strict.h"

/* A key as it travels: the reader can then tell a read that strays from the region. */
struct packed_key {
    uintptr_t start, end;
    uint64_t protection;
    char real[];
};

/* A tree, so that a stale handle is known for one without being followed. */
static void *mappings;

static int compare_addresses(const void *one, const void *other)
{
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static struct mapping *live_mapping(ucp_mem_h handle)
{
    require(tfind(handle, &mappings, compare_addresses) != NULL, "a memory handle is not mapped");
    return (struct mapping *)handle;
}

struct mapping *mapping_of(const ucp_request_param_t *request, const void *buffer, size_t bytes)
{
    bool has_handle = request->op_attr_mask & UCP_OP_ATTR_FIELD_MEMH;
    if (is_set_to("STRICT_MINOR", "15") && is_set_to("UCX_PROTO_ENABLE", "y")) {
        require(!has_handle, "the new protocols of 1.15 would free this memory handle");
        return NULL;
    }
    require(has_handle, "a transfer has no memory handle");
    struct mapping *mapping = live_mapping(request->memh);
    require((uintptr_t)buffer >= mapping->start && (uintptr_t)buffer + bytes <= mapping->end,
            "a local buffer lies outside its mapped region");
    return mapping;
}

static bool should_refuse(void)
{
    static long calls;
    long user_buffers = calls++;
    const char *policy = getenv("STRICT_REFUSE");
    if (!policy || user_buffers == 0)
        return false;
    if (strcmp(policy, "random") == 0)
        return toss();
    if (strcmp(policy, "first") == 0)
        return true;
    char *rest = NULL;
    long allowed = strtol(policy, &rest, 10);
    require(rest != policy && !*rest, "STRICT_REFUSE is none of first, random and a number");
    return user_buffers > allowed;
}

/* UCX takes no notice of the protection that is asked for, and has a card pin every page for writing. */
static bool is_read_only(const void *address)
{
    void *page = (void *)((uintptr_t)address & -(uintptr_t)getpagesize());
    return madvise(page, 1, MADV_POPULATE_WRITE) != 0;
}

ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params, ucp_mem_h *memh_p)
{
    ucp_mem_h real = NULL;
    bool is_refused = is_read_only(params->address) || should_refuse();
    ucs_status_t status = is_refused ? UCS_ERR_IO_ERROR : REAL(ucp_mem_map)(context, params, &real);
    if (status != UCS_OK)
        return status;
    struct mapping *mapping = malloc(sizeof *mapping);
    *mapping = (struct mapping){real, (uintptr_t)params->address, (uintptr_t)params->address + params->length,
                                0, params->prot};
    tsearch(mapping, &mappings, compare_addresses);
    *memh_p = (ucp_mem_h)mapping;
    return UCS_OK;
}

ucs_status_t ucp_mem_unmap(ucp_context_h context, ucp_mem_h memh)
{
    struct mapping *mapping = live_mapping(memh);
    require(mapping->users == 0, "a region is unmapped while in use");
    ucs_status_t status = REAL(ucp_mem_unmap)(context, mapping->real);
    tdelete(mapping, &mappings, compare_addresses);
    free(mapping);
    return status;
}

void ucp_cleanup(ucp_context_h context_p)
{
    require(mappings == NULL, "a region outlives its context");
    REAL(ucp_cleanup)(context_p);
}

ucs_status_t ucp_rkey_pack(ucp_context_h context, ucp_mem_h memh, void **rkey_buffer_p, size_t *size_p)
{
    struct mapping *mapping = live_mapping(memh);
    void *real = NULL;
    ucs_status_t status = REAL(ucp_rkey_pack)(context, mapping->real, &real, size_p);
    if (status != UCS_OK)
        return status;
    struct packed_key *packed = malloc(sizeof *packed + *size_p);
    *packed = (struct packed_key){mapping->start, mapping->end, mapping->protection};
    memcpy(packed->real, real, *size_p);
    REAL(ucp_rkey_buffer_release)(real);
    *size_p += sizeof *packed;
    *rkey_buffer_p = packed;
    return UCS_OK;
}

void ucp_rkey_buffer_release(void *rkey_buffer)
{
    free(rkey_buffer);
}

ucs_status_t ucp_ep_rkey_unpack(ucp_ep_h ep, const void *rkey_buffer, ucp_rkey_h *rkey_p)
{
    struct packed_key packed;
    memcpy(&packed, rkey_buffer, sizeof packed);
    ucp_rkey_h real = NULL;
    ucs_status_t status = REAL(ucp_ep_rkey_unpack)(ep, (const char *)rkey_buffer + sizeof packed, &real);
    if (status != UCS_OK)
        return status;
    struct key *key = malloc(sizeof *key);
    *key = (struct key){real, ep, packed.start, packed.end, 0, packed.protection};
    *rkey_p = (ucp_rkey_h)key;
    return UCS_OK;
}

void ucp_rkey_destroy(ucp_rkey_h rkey)
{
    struct key *key = (struct key *)rkey;
    require(key->users == 0, "a key is destroyed while in use");
    REAL(ucp_rkey_destroy)(key->real);
    free(key);
}
