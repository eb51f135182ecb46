#include "boot/census.h"

#include <search.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/sysfs.h"
#include "boot/exchange.h"
#include "boot/service.h"

enum { IDENTITY_BYTES = 384, PAGE_BLOCKS = 512 };

struct node {
    int number;
    char identity[IDENTITY_BYTES];
};

/* A part of the finished map. */
struct page {
    int has_successor;
    struct page_block {
        int first_node, node_count, ranks_per_node;
    } blocks[PAGE_BLOCKS];
};

static bool launcher_knows_nodes(void)
{
    return service->node_of && service->node_of(job.rank) >= 0;
}

/* Machines may share a name, and containers a boot. Ranks meet at an abstract socket, so they must also
 * share a network namespace. */
static struct error *announce_identity(void)
{
    char boot[40] = "";
    char *line = sysfs_read_boot_id();
    if (line)
        sscanf(line, "%39s", boot);
    free(line);
    struct stat network = {0};
    stat("/proc/self/ns/net", &network);
    char identity[IDENTITY_BYTES];
    int bytes = snprintf(identity, sizeof identity, "%s %s %ju", job.host, boot, (uintmax_t)network.st_ino);
    struct error *error = exchange_put("identity", identity, bytes);
    return error ? error : exchange_fence();
}

static struct error *identify(int rank, bool asks_launcher, struct node *node)
{
    if (!asks_launcher)
        return exchange_get(rank, "identity", node->identity, &(int){IDENTITY_BYTES - 1});
    int64_t id = service->node_of(rank);
    snprintf(node->identity, sizeof node->identity, "%jd", (intmax_t)id);
    return id >= 0 ? NULL : service_failure("the launcher does not say on which node rank %d is", rank);
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp(((const struct node *)a)->identity, ((const struct node *)b)->identity);
}

/* Takes over `node`. Nodes are numbered as they first appear. */
static int number_node(struct node *node, void **known, int *known_count)
{
    struct node **found = tsearch(node, known, compare_nodes);
    memory_required(found);
    if (*found == node)
        node->number = (*known_count)++;
    else
        free(node);
    return (*found)->number;
}

static struct error *draw_map(bool asks_launcher)
{
    void *known = NULL;
    int known_count = 0;
    int run_node = 0;
    int run_ranks = 0;
    struct error *error = NULL;
    for (int rank = 0; rank < job.size && !error; rank++) {
        struct node *node = memory_zeroed(1, sizeof *node);
        error = identify(rank, asks_launcher, node);
        int number = number_node(node, &known, &known_count);
        if (number != run_node) {
            node_map_append(&job.nodes, run_node, 1, run_ranks);
            run_node = number;
            run_ranks = 0;
        }
        run_ranks++;
    }
    node_map_append(&job.nodes, run_node, 1, run_ranks);
    tdestroy(known, free);
    return error;
}

static void name_page(char name[EXCHANGE_NAME_LIMIT], int number)
{
    snprintf(name, EXCHANGE_NAME_LIMIT, "map%d", number);
}

static struct error *publish_map(void)
{
    struct error *error = NULL;
    for (int first = 0; first < job.nodes.block_count && !error; first += PAGE_BLOCKS) {
        int count = (int)smaller(job.nodes.block_count - first, PAGE_BLOCKS);
        struct page page = {.has_successor = first + count < job.nodes.block_count};
        for (int i = 0; i < count; i++) {
            const struct node_block *block = &job.nodes.blocks[first + i];
            page.blocks[i] = (struct page_block){block->first_node, block->node_count, block->ranks_per_node};
        }
        char name[EXCHANGE_NAME_LIMIT];
        name_page(name, first / PAGE_BLOCKS);
        error = exchange_put(name, &page, (int)(offsetof(struct page, blocks) + count * sizeof *page.blocks));
    }
    return error;
}

static struct error *fetch_map(void)
{
    struct page page = {.has_successor = true};
    for (int number = 0; page.has_successor; number++) {
        char name[EXCHANGE_NAME_LIMIT];
        name_page(name, number);
        int bytes = sizeof page;
        struct error *error = exchange_get(0, name, &page, &bytes);
        if (error)
            return error;
        size_t count = (bytes - offsetof(struct page, blocks)) / sizeof *page.blocks;
        for (const struct page_block *block = page.blocks; block < page.blocks + count; block++)
            node_map_append(&job.nodes, block->first_node, block->node_count, block->ranks_per_node);
    }
    return NULL;
}

struct error *census_take(void)
{
    bool asks_launcher = launcher_knows_nodes();
    struct error *error = asks_launcher ? NULL : announce_identity();
    if (!error && job.rank == 0)
        error = draw_map(asks_launcher);
    if (!error && job.rank == 0)
        error = publish_map();
    if (!error)
        error = exchange_fence();
    return error || job.rank == 0 ? error : fetch_map();
}
