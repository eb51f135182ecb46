#include "base/node_map.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

void node_map_append(struct node_map *map, int first_node, int node_count, int ranks_per_node)
{
    struct node_block *last = map->block_count ? &map->blocks[map->block_count - 1] : NULL;
    if (last && last->ranks_per_node == ranks_per_node && last->first_node + last->node_count == first_node) {
        last->node_count += node_count;
    } else {
        if (!map->blocks || map->block_count == map->block_capacity) {
            map->block_capacity = 2 * map->block_capacity + 1;
            map->blocks = memory_resize(map->blocks, map->block_capacity, sizeof *map->blocks);
        }
        map->blocks[map->block_count++] =
            (struct node_block){first_node, node_count, ranks_per_node, map->period};
    }
    map->period += (int64_t)node_count * ranks_per_node;
    map->node_count = (int)larger(map->node_count, first_node + node_count);
}

void node_map_clear(struct node_map *map)
{
    free(map->blocks);
    *map = (struct node_map){0};
}

static int64_t end_of(const struct node_block *block)
{
    return block->first_rank + (int64_t)block->node_count * block->ranks_per_node;
}

static int compare_to_block(const void *rank, const void *block)
{
    int64_t wanted = *(const int64_t *)rank;
    return (wanted >= end_of(block)) - (wanted < ((const struct node_block *)block)->first_rank);
}

static const struct node_block *block_at(const struct node_map *map, int64_t position)
{
    return bsearch(&position, map->blocks, map->block_count, sizeof *map->blocks, compare_to_block);
}

int node_map_find(const struct node_map *map, int rank)
{
    int64_t position = rank % map->period;
    const struct node_block *block = block_at(map, position);
    return block->first_node + (int)((position - block->first_rank) / block->ranks_per_node);
}

int node_map_stretch(const struct node_map *map, int rank)
{
    int64_t position = rank % map->period;
    const struct node_block *block = block_at(map, position);
    return block->ranks_per_node - (int)((position - block->first_rank) % block->ranks_per_node);
}

void node_map_list_ranks(const struct node_map *map, int node, int size, struct ranks *ranks)
{
    for (int64_t lap = 0; lap < size; lap += map->period) {
        for (const struct node_block *block = map->blocks; block < map->blocks + map->block_count; block++) {
            int64_t steps = node - block->first_node;
            int64_t first = lap + block->first_rank + steps * block->ranks_per_node;
            if (steps >= 0 && steps < block->node_count && first < size)
                ranks_append_run(ranks, (int)first, 1, (int)smaller(block->ranks_per_node, size - first));
        }
    }
}
