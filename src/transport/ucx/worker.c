#include "transport/ucx/worker.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/thread.h"

ucp_context_h ucx_context;
ucp_worker_h ucx_worker;

/* What a context has found. */
struct resources {
    bool has_rdma, has_datagrams, has_tcp, has_shared_memory;
    char names[96]; /* "tcp/eth0 ...", as far as they fit */
};

/* UCX reads part of its settings while it is loaded, and has no call for those. A variable that is gone again
 * before the worker is made draws no warning from a release that does not know it. */
static const char *proposed[32];
static int proposed_count;

static void propose(const char *name, const char *value)
{
    if (!getenv(name) && setenv(name, value, 0) == 0)
        proposed[proposed_count++] = name;
}

static void propose_number(const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)value);
    propose(name, text);
}

static void withdraw_proposals(void)
{
    while (proposed_count > 0)
        unsetenv(proposed[--proposed_count]);
}

static void propose_manners(void)
{
    propose("UCX_HANDLE_ERRORS", ""); /* these two would take over the program's signals */
    propose("UCX_DEBUG_SIGNO", "0");
    propose("UCX_LOG_FILE", "stderr");
    propose("UCX_VFS_ENABLE", "n"); /* a thread that waits for a monitoring daemon */
    propose("UCX_MEMTYPE_CACHE", "n");
}

/* With no cache of registrations nothing can go stale or grow, and UCX need not patch libc to hear of
 * munmap(). A user who asks for the cache gets it within Keel's bounds. */
static void propose_cache(const struct fabric_needs *needs)
{
    if (!getenv("UCX_RCACHE_ENABLE")) {
        propose("UCX_RCACHE_ENABLE", "n");
        propose("UCX_MEM_EVENTS", "n");
        propose("UCX_IB_REG_METHODS", "direct"); /* 1.13 has a second cache for each card */
    }
    if (!needs)
        return;
    propose_number("UCX_RCACHE_MAX_SIZE", needs->pinned_bytes);
    propose_number("UCX_RCACHE_MAX_REGIONS", needs->region_count);
    propose_number("UCX_IB_RCACHE_MAX_SIZE", needs->pinned_bytes);
    propose_number("UCX_IB_RCACHE_MAX_REGIONS", needs->region_count);
}

/* Of several cards, UCX itself prefers those near the cores that the process is bound to. */
static void propose_network(struct uplink uplink)
{
    bool is_tcp = uplink.network == NETWORK_UCX_TCP;
    propose("UCX_TLS", is_tcp ? "tcp" : "ib");
    if (is_tcp)
        propose("UCX_NET_DEVICES", uplink.interface);
    /* Otherwise the first long packet starts a second handshake, and waits for it inside UCX. */
    propose("UCX_RESOLVE_REMOTE_EP_ID", "on");
}

/* The worker reads these, and warns of any that none of its transports has read. */
static void propose_for_transports(const struct resources *resources, const struct fabric_needs *needs)
{
    enum { HEADER_ROOM = 1024 };
    if (resources->has_tcp && !getenv("UCX_TCP_TX_SEG_SIZE") && !getenv("UCX_TCP_RX_SEG_SIZE")) {
        propose_number("UCX_TCP_TX_SEG_SIZE", UCX_TCP_PACKET_BYTES + HEADER_ROOM);
        propose_number("UCX_TCP_RX_SEG_SIZE", UCX_TCP_PACKET_BYTES + HEADER_ROOM);
    }
    if (resources->has_tcp)
        propose("UCX_TCP_CONN_NB", "y"); /* or connecting to a silent host holds the rank for two minutes */
    /* One event of a batch can close the connection of the next, which a UCX with assertions aborts on. */
    if (resources->has_tcp && needs->outlives_peers)
        propose("UCX_TCP_MAX_POLL", "1");
    if (resources->has_datagrams)
        propose("UCX_UD_TIMEOUT", "86400s"); /* software answers these, and a rank in a debugger does not */
    if (resources->has_shared_memory)
        propose("UCX_MM_ERROR_HANDLING", "y"); /* or endpoints that report failures pass it over */
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static void add_resource(struct resources *resources, const char *name)
{
    static const char *const rdma_transports[] = {"rc_", "dc_", "ud_", "srd/", "ugni_"};
    for (size_t i = 0; i < COUNT_OF(rdma_transports); i++)
        resources->has_rdma |= starts_with(name, rdma_transports[i]);
    resources->has_datagrams |= starts_with(name, "ud_");
    resources->has_tcp |= starts_with(name, "tcp/");
    resources->has_shared_memory |= starts_with(name, "posix/") || starts_with(name, "sysv/");
    size_t used = strlen(resources->names);
    if (used + 1 + strlen(name) < sizeof resources->names)
        snprintf(resources->names + used, sizeof resources->names - used, " %s", name);
}

/* UCP tells of its resources only in print: "#  resource 1 : md 1 dev 1 flags -- tcp/eth0". */
static struct resources list_resources(void)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    memory_required(stream);
    ucx.context_print_info(ucx_context, stream);
    fclose(stream);
    memory_required(text);

    struct resources resources = {0};
    char *rest = text;
    for (const char *line = strsep(&rest, "\n"); line; line = strsep(&rest, "\n"))
        if (strstr(line, " resource "))
            add_resource(&resources, strrchr(line, ' ') + 1);
    free(text);
    return resources;
}

static struct error *start_context(int process_count)
{
    ucp_params_t wishes = {.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS,
                           .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP,
                           .estimated_num_eps = process_count};
    ucx_hush(true);
    ucs_status_t status = ucx.init_version(UCX_LEAST_MAJOR, UCX_LEAST_MINOR, &wishes, NULL, &ucx_context);
    struct error *error = status == UCS_OK ? NULL : ucx_error(status, "start");
    ucx_hush(false);
    return error;
}

/* `needs` is NULL for a context that is only looked at. */
static struct error *open_context(struct uplink uplink, const struct fabric_needs *needs)
{
    propose_manners();
    propose_cache(needs);
    propose_network(uplink);
    struct error *error = ucx_load();
    if (!error)
        error = start_context(needs ? needs->process_count : 1);
    withdraw_proposals();
    return error;
}

struct error *ucx_probe(struct uplink uplink, char description[128])
{
    sigset_t mask = thread_block_signals();
    struct error *error = open_context(uplink, NULL);
    thread_restore_signals(&mask);
    if (error)
        return error;
    struct resources resources = list_resources();
    ucx.cleanup(ucx_context);
    if (uplink.network == NETWORK_UCX_RDMA && !resources.has_rdma)
        return error_new(MPI_ERR_OTHER, "UCX offers no RDMA transport, only%s", resources.names);
    snprintf(description, 128, "UCX %.20s,%s", ucx_version, resources.names);
    return NULL;
}

static struct error *start_worker(const struct fabric_needs *needs)
{
    struct resources resources = list_resources();
    /* A program may end with transfers that it never waited for. */
    ucp_worker_params_t wishes = {.field_mask =
                                      UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_FLAGS,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED,
                                  .flags = UCP_WORKER_FLAG_IGNORE_REQUEST_LEAK};
    propose_for_transports(&resources, needs);
    ucs_status_t status = ucx.worker_create(ucx_context, &wishes, &ucx_worker);
    withdraw_proposals();
    return status == UCS_OK ? NULL : ucx_error(status, "make a worker");
}

struct error *ucx_worker_open(struct uplink uplink, const struct fabric_needs *needs)
{
    sigset_t mask = thread_block_signals();
    struct error *error = open_context(uplink, needs);
    if (!error)
        error = start_worker(needs);
    thread_restore_signals(&mask);
    return error;
}

void ucx_worker_close(void)
{
    ucx.worker_destroy(ucx_worker);
    ucx.cleanup(ucx_context);
}
