#include "transport/ofi/library.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/numbers.h"
#include "base/settings.h"
#include "base/symbols.h"
#include "base/thread.h"
#include "boot/boot.h"

enum {
    /* From this version on, efa reads with the card instead of emulating it. No struct that Keel uses has
     * grown since the older ones. */
    NEWEST_API = FI_VERSION(1, 18),
    CACHED_REGIONS = 256,
    /* rxm multiplies its queue sizes by the universe, and a card's completion queue has a limit. */
    LARGEST_UNIVERSE = 8192,
    ROOM_FOR_OTHER_JOBS = 64,
    /* Over verbs, rxm pins 2 MiB for each connection, unless they share their buffers, which is slower. */
    MOST_PEERS_WITH_OWN_BUFFERS = 64,
};

static const char LIBRARY[] = "libfabric.so.1";

struct libfabric libfabric;
static bool is_loaded;

/* Libraries that come with some providers take over SIGSEGV, SIGTERM and others when they are loaded. */
struct handlers {
    struct sigaction of[SIGSYS + 1];
    sigset_t mask;
};

static void save_handlers(struct handlers *handlers)
{
    handlers->mask = thread_block_signals();
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &handlers->of[number]);
}

static void restore_handlers(const struct handlers *handlers)
{
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 && now.sa_handler != handlers->of[number].sa_handler)
            sigaction(number, &handlers->of[number], NULL);
    }
    thread_restore_signals(&handlers->mask);
}

static void set_default(const char *name, const char *value)
{
    setenv(name, value, false);
}

static void set_default_number(const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    set_default(name, text);
}

/* As libfabric reads a variable that says yes or no. */
static bool is_switched_on(const char *name)
{
    static const char *const words[] = {"1", "true", "yes", "on"};
    const char *value = getenv(name);
    for (size_t i = 0; value && i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

/* After a fork, the card must still see the parent's pages. */
static void set_fork_defaults(void)
{
    set_default("CXI_FORK_SAFE", "1");
    /* With libhugetlbfs the heap is made of huge pages, which cxi must then look for. */
    if (getenv("HUGETLB_MORECORE"))
        set_default("CXI_FORK_SAFE_HP", "1");
    /* efa aborts if it is asked for both. */
    if (is_switched_on("FI_EFA_USE_HUGE_PAGE"))
        return;
    set_default("FI_EFA_FORK_SAFE", "1");
    set_default("RDMAV_FORK_SAFE", "1");
}

/* The library reads these once, at the first question. */
static void set_defaults(void)
{
    set_default_number("FI_MR_CACHE_MAX_SIZE", settings.pinned_bytes);
    set_default_number("FI_MR_CACHE_MAX_COUNT", CACHED_REGIONS);
    set_default_number("FI_UNIVERSE_SIZE", smaller(job.size + ROOM_FOR_OTHER_JOBS, LARGEST_UNIVERSE));
    /* Should the card's match list fill up after all, software takes over instead of an abort. */
    set_default("FI_CXI_RX_MATCH_MODE", "hybrid");
    /* Before 2.2, cxi would have the receiver fetch every packet of more than 4 KiB. */
    set_default_number("FI_CXI_RDZV_THRESHOLD", CXI_EAGER_BYTES);
    /* Keel has shared memory of its own, and with efa's there is no descriptor to sleep on. */
    set_default("FI_EFA_ENABLE_SHM_TRANSFER", "0");
    /* TCP sets 1024 such buffers aside, for tagged messages, of which Keel sends none. */
    set_default("FI_TCP_MAX_RX_SIZE", "128");
    if (job.size > MOST_PEERS_WITH_OWN_BUFFERS)
        set_default("FI_OFI_RXM_USE_SRX", "1");
    set_fork_defaults();
}

/* The newest version of a symbol would expect the newest structs. Those of FABRIC_1.3 (libfabric 1.9) have
 * all that Keel uses, and begin every later header's. */
static bool bind_symbols(void *library)
{
    libfabric = (struct libfabric){.version = dlvsym(library, "fi_version", "FABRIC_1.0"),
                                   .strerror = dlvsym(library, "fi_strerror", "FABRIC_1.0"),
                                   .getinfo = dlvsym(library, "fi_getinfo", "FABRIC_1.3"),
                                   .dupinfo = dlvsym(library, "fi_dupinfo", "FABRIC_1.3"),
                                   .freeinfo = dlvsym(library, "fi_freeinfo", "FABRIC_1.3"),
                                   .fabric = dlvsym(library, "fi_fabric", "FABRIC_1.1")};
    return libfabric.version && libfabric.strerror && libfabric.getinfo && libfabric.dupinfo &&
           libfabric.freeinfo && libfabric.fabric;
}

struct error *library_load(void)
{
    if (is_loaded)
        return NULL;
    set_defaults();
    struct handlers handlers = {0};
    save_handlers(&handlers);
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    restore_handlers(&handlers);
    is_loaded = library && bind_symbols(library);
    if (is_loaded)
        return NULL;
    struct error *error =
        library ? error_new(MPI_ERR_OTHER, "libfabric is older than 1.9") : symbols_failure(LIBRARY);
    return error_cure(error_cause(error, "no-network-provider"),
                      "install libfabric (Debian: libfabric1), or add its folder to LD_LIBRARY_PATH");
}

/* The first question loads the providers that are libraries of their own. */
struct fi_info *library_ask(const struct fi_info *hints)
{
    struct handlers handlers = {0};
    struct fi_info *offers = NULL;
    save_handlers(&handlers);
    int result = libfabric.getinfo(smaller(libfabric.version(), NEWEST_API), NULL, NULL, 0, hints, &offers);
    restore_handlers(&handlers);
    return result == 0 ? offers : NULL;
}
