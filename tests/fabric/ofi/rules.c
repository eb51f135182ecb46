/* rules.c - the providers that can be imitated, and what happens when a rule is broken. */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "strict.h"
#include "support/random.h"

/* From fi_cxi(7), fi_verbs(7), fi_rxm(7), fi_efa(7) and those providers' attribute tables. */
static const struct profile profiles[] = {
    {.name = "cxi",
     .provider = "cxi",
     .fabric = "cxi",
     .domain = "cxi0",
     .required_mr_mode = FI_MR_ENDPOINT | FI_MR_ALLOCATED,
     .optional_mr_mode = FI_MR_PROV_KEY,
     .key_bytes = 8,
     .cq_data_bytes = 8,
     .inject_size = 192,
     .iov_limit = 1,
     .min_multi_recv = 64,
     .has_wait_fd = true,
     .has_match_entries = true,
     .maps_local_buffers = true,
     .has_rendezvous_threshold = true,
     .peer_error = FI_EIO,
     .fails_later_posts = true},
    {.name = "verbs",
     .provider = "verbs;ofi_rxm",
     .fabric = "IB-0xfe80000000000000",
     .domain = "mlx5_0",
     .required_mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
     .optional_mr_mode = FI_MR_LOCAL,
     .key_bytes = 4,
     .cq_data_bytes = 4,
     .inject_size = 16320,
     .iov_limit = 4,
     .min_multi_recv = 16384,
     .has_wait_fd = true,
     .needs_universe_size = true,
     .lists_other_cards = true,
     .pins_for_writing = true,
     .hides_failed_injects = true,
     .peer_error = FI_EIO},
    {.name = "efa",
     .provider = "efa",
     .fabric = "efa",
     .domain = "efa_0-rdm",
     .required_mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY,
     .optional_mr_mode = FI_MR_LOCAL,
     .key_bytes = 4,
     .cq_data_bytes = 4,
     .inject_size = 4096,
     .iov_limit = 4,
     .min_multi_recv = 8192,
     .pins_for_writing = true,
     .writes_by_reading = true,
     .needs_event_queue = true,
     .takes_minimum_late = true,
     .peer_error = FI_ECONNABORTED,
     .fails_later_posts = true,
     .strands_transfers = true},
};

const struct profile *profile;
static struct random chance;
static atomic_bool is_entered;

void profile_choose(void)
{
    const char *name = getenv("STRICT_PROFILE");
    for (size_t i = 0; name && i < COUNT_OF(profiles); i++)
        if (strcmp(name, profiles[i].name) == 0)
            profile = &profiles[i];
    if (!profile)
        broken("setting", "STRICT_PROFILE must be cxi, verbs or efa");
    chance.state = test_seed();
}

void broken(const char *rule, const char *format, ...)
{
    char facts[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(facts, sizeof facts, format, arguments);
    va_end(arguments);
    fprintf(stderr, "strict fabric: %s: %s (SEED=%llu)\n", rule, facts, (unsigned long long)test_seed());
    abort();
}

void require_modelled(bool is_modelled, const char *what)
{
    if (!is_modelled)
        broken("not-modelled", "%s", what);
}

static void unmodelled_call(void)
{
    broken("not-modelled", "this call; a debugger shows which");
}

/* Each of libfabric's tables is a size followed by function pointers. */
void *complete_table(void *table, size_t bytes)
{
    memcpy(table, &bytes, sizeof bytes);
    for (size_t at = sizeof bytes; at < bytes; at += sizeof(void (*)(void))) {
        void (*call)(void) = NULL;
        memcpy(&call, (char *)table + at, sizeof call);
        call = call ? call : unmodelled_call;
        memcpy((char *)table + at, &call, sizeof call);
    }
    return table;
}

void enter(void)
{
    if (atomic_exchange(&is_entered, true))
        broken("one-thread", "two threads are in one FI_THREAD_DOMAIN domain");
}

void leave(void)
{
    atomic_store(&is_entered, false);
}

bool is_switched_on(const char *name)
{
    static const char *const words[] = {"1", "true", "yes", "on"};
    const char *value = getenv(name);
    for (size_t i = 0; value && i < COUNT_OF(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

int chance_below(int limit)
{
    return random_below(&chance, limit);
}

void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        broken("memory", "cannot allocate %zu bytes", bytes);
    return memory;
}
