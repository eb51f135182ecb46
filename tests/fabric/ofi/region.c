/* region.c - registered memory, as fi_mr(3) rules it, and the refusals of STRICT_REFUSE. */
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "strict.h"
#include "support/random.h"

enum { WRITING_ACCESS = FI_RECV | FI_READ | FI_REMOTE_WRITE };

struct region {
    struct fid_mr fid;
    struct list link;
    char *start;
    size_t bytes;
    uint64_t access, key;
    char *marked_page; /* NULL if the limit on locked memory left no room for the mark */
    int user_count;
    bool is_bound, is_enabled;
};

static struct list regions = {&regions, &regions};

static struct region *region_at(struct list *at)
{
    return CONTAINER_OF(at, struct region, link);
}

static bool is_writable(const char *page)
{
    return madvise((void *)page, 1, MADV_POPULATE_WRITE) == 0;
}

static bool covers(const struct region *region, uintptr_t start, size_t bytes)
{
    uintptr_t offset = start - (uintptr_t)region->start;
    return offset <= region->bytes && bytes <= region->bytes - offset;
}

static char *page_of(const char *address)
{
    return (char *)((uintptr_t)address & -(uintptr_t)getpagesize());
}

static void check_mapped(const struct region *region)
{
    char *first = page_of(region->start);
    if (msync(first, region->start + region->bytes - first, MS_ASYNC) != 0)
        broken("region-mapped", "%zu bytes at %p are not all mapped", region->bytes, region->start);
    /* A new mapping at the old address lacks the lock, which makes this call fail. */
    if (region->marked_page && msync(region->marked_page, 1, MS_ASYNC | MS_INVALIDATE) == 0)
        broken("region-remapped", "%zu bytes at %p are other pages by now", region->bytes, region->start);
}

static struct region *find_marked(const char *page)
{
    for (struct list *at = regions.next; at != &regions; at = at->next)
        if (region_at(at)->marked_page == page)
            return region_at(at);
    return NULL;
}

/* One locked page stands for all. System calls, because sanitizers turn mlock() into nothing. */
static void mark_pages(struct region *region)
{
    char *page = page_of(region->start + region->bytes / 2);
    check_mapped(region);
    if (region->access & WRITING_ACCESS && !is_writable(page))
        broken("region-writable", "the card is to write to read-only memory at %p", region->start);
    const struct region *older = find_marked(page);
    if (older)
        check_mapped(older);
    if (syscall(SYS_mlock, page, 1) == 0)
        region->marked_page = page;
}

static bool is_refused(void)
{
    static struct random chance;
    static int asked_count;
    const char *policy = getenv("STRICT_REFUSE");
    if (asked_count++ == 0)
        chance.state = test_seed();
    if (!policy)
        return false;
    if (strcmp(policy, "random") == 0)
        return random_below(&chance, 8) == 0; /* rare enough for a read of several pieces to get through */
    if (strcmp(policy, "first") == 0)
        return true;
    char *end = NULL;
    long granted = strtol(policy, &end, 10);
    if (end == policy || *end)
        broken("setting", "STRICT_REFUSE must be first, random or a number");
    return asked_count > granted;
}

static struct region *find_key(uint64_t key)
{
    for (struct list *at = regions.next; at != &regions; at = at->next)
        if (region_at(at)->key == key && region_at(at)->is_enabled)
            return region_at(at);
    return NULL;
}

/* A provider's keys fill their width, so that one cut short is no key, and they never come again. */
static uint64_t choose_key(uint64_t serial, uint64_t requested, uint64_t access)
{
    if (domain.mr_mode & FI_MR_PROV_KEY)
        return (uint64_t)0xa5 << (8 * profile->key_bytes - 8) ^ serial;
    if (!(access & (FI_REMOTE_READ | FI_REMOTE_WRITE)))
        return FI_KEY_NOTAVAIL;
    if (requested > UINT32_MAX)
        broken("key-width", "%#lx does not fit in 4 bytes", requested);
    if (find_key(requested))
        broken("key-unique", "%#lx is in use", requested);
    return requested;
}

static int bind_region(struct fid *fid, struct fid *to, uint64_t flags)
{
    struct region *region = (struct region *)fid;
    require_modelled(to == &endpoint.fid.fid && flags == 0, "binding a region to anything but the endpoint");
    if (!(domain.mr_mode & FI_MR_ENDPOINT) || !endpoint.is_enabled || region->is_bound)
        broken("region-bind", "a region is bound once, to an enabled endpoint, under FI_MR_ENDPOINT");
    region->is_bound = true;
    return 0;
}

static void enable(struct region *region)
{
    region->is_enabled = true;
    region->fid.key = region->key;
}

static int control_region(struct fid *fid, int command, void *argument)
{
    struct region *region = (struct region *)fid;
    require_modelled(command == FI_ENABLE, "a command to a region");
    if (!region->is_bound)
        broken("region-enable", "the region is bound to no endpoint");
    enable(region);
    return 0;
}

static int close_region(struct fid *fid)
{
    struct region *region = (struct region *)fid;
    enter();
    if (region->user_count > 0)
        broken("region-in-use", "it is closed under %d operations", region->user_count);
    check_mapped(region);
    list_remove(&region->link);
    if (region->marked_page && !find_marked(region->marked_page))
        syscall(SYS_munlock, region->marked_page, 1);
    free(region);
    domain.child_count--;
    leave();
    return 0;
}

static struct region *new_region(const void *start, size_t bytes, uint64_t access, uint64_t requested_key)
{
    static struct fi_ops basics = {.close = close_region, .bind = bind_region, .control = control_region};
    static uint64_t serial;
    struct region *region = allocate(sizeof *region);
    *region = (struct region){.start = (char *)start, .bytes = bytes, .access = access};
    region->key = choose_key(++serial, requested_key, access);
    region->fid.fid = (struct fid){FI_CLASS_MR, NULL, complete_table(&basics, sizeof basics)};
    region->fid.mem_desc = (void *)serial; /* an address might come again, and hide a stale descriptor */
    region->fid.key = FI_KEY_NOTAVAIL;
    mark_pages(region);
    if (!(domain.mr_mode & FI_MR_ENDPOINT))
        enable(region);
    list_append(&regions, &region->link);
    domain.child_count++;
    return region;
}

/* Buffers for messages are taken to be the caller's own, and windows and all others to be its user's. */
static int judge_registration(const void *start, uint64_t access)
{
    if (profile->pins_for_writing && !(access & WRITING_ACCESS) && !is_writable(page_of(start)))
        return -FI_EFAULT;
    bool is_window = access & FI_REMOTE_READ && access & FI_REMOTE_WRITE;
    bool is_own = access & (FI_SEND | FI_RECV) && !is_window;
    return is_own || !is_refused() ? 0 : -FI_ENOMEM;
}

static int register_region(struct fid *fid, const void *start, size_t bytes, uint64_t access, uint64_t offset,
                           uint64_t requested_key, uint64_t flags, struct fid_mr **opened, void *context)
{
    require_modelled(bytes > 0 && offset == 0 && flags == 0,
                     "an empty region, or an offset or flags for one");
    enter();
    int result = judge_registration(start, access);
    if (result == 0) {
        *opened = &new_region(start, bytes, access, requested_key)->fid;
        (*opened)->fid.context = context;
    }
    leave();
    return result;
}

struct fi_ops_mr region_calls = {.reg = register_region};

static struct region *find_descriptor(const void *descriptor)
{
    for (struct list *at = regions.next; at != &regions; at = at->next)
        if (region_at(at)->fid.mem_desc == descriptor)
            return region_at(at);
    return NULL;
}

struct region *region_for(const void *start, size_t bytes, void *descriptor, uint64_t access)
{
    if (!descriptor && domain.mr_mode & FI_MR_LOCAL)
        broken("descriptor-missing", "%zu bytes at %p, under FI_MR_LOCAL", bytes, start);
    if (!descriptor)
        return NULL;
    struct region *region = find_descriptor(descriptor);
    if (!region || !region->is_enabled)
        broken("descriptor-valid", "%p belongs to no open and enabled region", descriptor);
    if (!covers(region, (uintptr_t)start, bytes))
        broken("local-bounds", "%zu bytes at %p, in %zu at %p", bytes, start, region->bytes, region->start);
    if (!(region->access & access))
        broken("local-access", "the region allows %#lx, and not %#lx", region->access, access);
    check_mapped(region);
    return profile->maps_local_buffers ? NULL : region;
}

void region_add_users(struct region *region, int count)
{
    if (region)
        region->user_count += count;
}

/* What lies in an open region is found in the provider's cache. */
bool region_refuses_to_map(const void *start, size_t bytes)
{
    if (!profile->maps_local_buffers)
        return false;
    for (struct list *at = regions.next; at != &regions; at = at->next)
        if (covers(region_at(at), (uintptr_t)start, bytes))
            return false;
    return is_refused();
}

bool region_has_key(uint64_t key)
{
    return find_key(key) != NULL;
}

void *region_locate(const struct fi_rma_iov *span, uint64_t access)
{
    const char *verb = access == FI_REMOTE_READ ? "reads" : "writes";
    const struct region *region = span->key == FI_KEY_NOTAVAIL ? NULL : find_key(span->key);
    if (!region)
        broken("remote-key", "a peer %s with %#lx, the key of no open and enabled region", verb, span->key);
    if (!(region->access & access))
        broken("remote-access", "a peer %s a region that allows only %#lx", verb, region->access);
    if (profile->writes_by_reading && access == FI_REMOTE_WRITE && !(region->access & FI_RECV))
        broken("written-by-reading",
               "before 2.2, only FI_RECV lets the card read a peer's write into a region");
    bool is_virtual = domain.mr_mode & FI_MR_VIRT_ADDR;
    uintptr_t start = is_virtual ? span->addr : (uintptr_t)region->start + span->addr;
    if (!covers(region, start, span->len))
        broken("remote-bounds", "a peer %s %zu bytes at %s %#lx, in %zu at %p", verb, span->len,
               is_virtual ? "address" : "offset", span->addr, region->bytes, region->start);
    check_mapped(region);
    return (void *)start;
}

int region_bound_count(void)
{
    int count = 0;
    for (struct list *at = regions.next; at != &regions; at = at->next)
        count += region_at(at)->is_bound;
    return count;
}
