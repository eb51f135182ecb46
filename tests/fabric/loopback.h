/* loopback.h - an endpoint of the strict fabric that talks to itself, by the rules. */
#pragma once

#include <sys/mman.h>

#include "fabric/client.h"

enum { AREA_BYTES = 256 * 1024, LONGEST_MESSAGE = 100, SELF = 0 };

struct area {
    char *start;
    struct fid_mr *region;
    void *descriptor;
};

static int retry_count;

static inline struct fi_info *usual_hints(void)
{
    struct fi_info *hints = client_hints(getenv("STRICT_PROFILE"));
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

static inline void open_with(const struct fi_info *hints, size_t queue_size)
{
    EXPECT(client_find(hints) == 0);
    client_open(queue_size);
}

static inline void insert_self(void)
{
    char name[64];
    EXPECT(fi_getname(&client.endpoint->fid, name, &(size_t){sizeof name}) == 0);
    EXPECT(fi_av_insert(client.addresses, name, 1, NULL, 0, NULL) == 1);
}

static inline void set_minimum(void)
{
    size_t least = LONGEST_MESSAGE;
    EXPECT(fi_setopt(&client.endpoint->fid, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least, sizeof least) ==
           0);
}

static inline bool takes_minimum_late(void)
{
    __typeof__(fi_version) *version = dlsym(client.library, "fi_version");
    return strcmp(client.info->fabric_attr->prov_name, "efa") == 0 && FI_MAJOR(version()) < 2;
}

static inline void start_with(const struct fi_info *hints, size_t queue_size)
{
    open_with(hints, queue_size);
    EXPECT(fi_eq_open(client.fabric, &(struct fi_eq_attr){0}, &client.events, NULL) == 0);
    if (!takes_minimum_late())
        set_minimum();
    client_enable();
    if (takes_minimum_late())
        set_minimum();
    insert_self();
}

static inline void start(void)
{
    start_with(usual_hints(), 1024);
}

static inline char *map_at(void *address, int protection)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    char *start = mmap(address, AREA_BYTES, protection, flags, -1, 0);
    EXPECT(start != MAP_FAILED);
    return start;
}

static inline int try_register(struct area *area, uint64_t access, uint64_t key)
{
    if (!area->start)
        area->start = map_at(NULL, PROT_READ | PROT_WRITE);
    int result = fi_mr_reg(client.domain, area->start, AREA_BYTES, access, 0, key, 0, &area->region, NULL);
    area->descriptor = result == 0 ? fi_mr_desc(area->region) : NULL;
    return result;
}

static inline struct area keyed_area(uint64_t access, uint64_t key)
{
    struct area area = {0};
    EXPECT(try_register(&area, access, key) == 0);
    if (client.info->domain_attr->mr_mode & FI_MR_ENDPOINT) {
        EXPECT(fi_mr_bind(area.region, &client.endpoint->fid, 0) == 0);
        EXPECT(fi_mr_enable(area.region) == 0);
    }
    return area;
}

static inline struct area new_area(uint64_t access)
{
    return keyed_area(access, 0);
}

static inline uint64_t remote_address(struct area area)
{
    return client.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)area.start : 0;
}

static inline struct fi_context2 *new_context(void)
{
    static struct fi_context2 contexts[128];
    static int used;
    return &contexts[used++];
}

static inline void post_receive(struct area area, size_t bytes, uint64_t flags, void *context)
{
    struct fi_msg message = {
        &(struct iovec){area.start, bytes}, &area.descriptor, 1, FI_ADDR_UNSPEC, context, 0};
    while (client_must_retry(fi_recvmsg(client.endpoint, &message, flags)))
        retry_count++;
}

static inline void post_send(struct area area, size_t bytes, void *context)
{
    while (client_must_retry(fi_send(client.endpoint, area.start, bytes, area.descriptor, SELF, context)))
        retry_count++;
}

static inline void inject(const void *start, size_t bytes)
{
    while (client_must_retry(fi_inject(client.endpoint, start, bytes, SELF)))
        retry_count++;
}

static inline void read_into(struct area area, size_t bytes, uint64_t address, uint64_t key)
{
    void *context = new_context();
    while (client_must_retry(
        fi_read(client.endpoint, area.start, bytes, area.descriptor, SELF, address, key, context)))
        retry_count++;
    EXPECT(client_await().op_context == context);
}

static inline void post_write(struct area from, size_t bytes, struct area to, size_t offset, uint64_t flags)
{
    struct iovec local = {from.start, bytes};
    struct fi_rma_iov remote = {remote_address(to) + offset, bytes, fi_mr_key(to.region)};
    struct fi_msg_rma message = {&local, &from.descriptor, 1, SELF, &remote, 1, new_context(), 0};
    while (client_must_retry(fi_writemsg(client.endpoint, &message, flags)))
        retry_count++;
}
