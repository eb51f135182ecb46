#include "boot/pmi/mapping.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/service.h"

struct parser {
    const char *rest;
    int size;
    struct node_map *map;
};

/* Blocks in brackets, which are read once however often they repeat. */
struct group {
    struct node_block *blocks;
    size_t count;
    int times;
};

static void skip_spaces(struct parser *parser)
{
    while (isspace((unsigned char)*parser->rest))
        parser->rest++;
}

static bool take(struct parser *parser, const char *word)
{
    skip_spaces(parser);
    if (strncmp(parser->rest, word, strlen(word)) != 0)
        return false;
    parser->rest += strlen(word);
    return true;
}

static bool take_number(struct parser *parser, int least, int *number)
{
    skip_spaces(parser);
    if (!isdigit((unsigned char)*parser->rest))
        return false;
    char *end = NULL;
    long long value = strtoll(parser->rest, &end, 10);
    parser->rest = end;
    *number = (int)value;
    return value >= least && value <= INT_MAX;
}

/* Launchers describe all the places that they could fill. Only those with a rank may count as nodes. */
static bool place(struct parser *parser, struct node_block block)
{
    struct node_map *map = parser->map;
    int unplaced = (int)(parser->size - map->period);
    if (unplaced > 0 && block.first_node > map->node_count)
        return false;
    int full_nodes = (int)smaller(block.node_count, unplaced / block.ranks_per_node);
    if (full_nodes > 0)
        node_map_append(map, block.first_node, full_nodes, block.ranks_per_node);
    if (full_nodes < block.node_count && unplaced % block.ranks_per_node > 0)
        node_map_append(map, block.first_node + full_nodes, 1, unplaced % block.ranks_per_node);
    return true;
}

static bool take_block(struct parser *parser, struct node_block *block)
{
    *block = (struct node_block){.node_count = 1, .ranks_per_node = 1};
    if (!take(parser, "("))
        return take_number(parser, 0, &block->first_node);
    return take_number(parser, 0, &block->first_node) && take(parser, ",") &&
           take_number(parser, 1, &block->node_count) && take(parser, ",") &&
           take_number(parser, 1, &block->ranks_per_node) && take(parser, ")");
}

static bool take_group(struct parser *parser, struct group *group)
{
    do {
        if ((group->count & (group->count + 1)) == 0) /* the room doubles at 0, 1, 3, 7, ... */
            group->blocks = memory_resize(group->blocks, 2 * group->count + 1, sizeof *group->blocks);
        if (!take_block(parser, &group->blocks[group->count++]))
            return false;
    } while (take(parser, ","));
    return take(parser, "]x") && take_number(parser, 1, &group->times);
}

static bool place_group(struct parser *parser, const struct group *group)
{
    for (int lap = 0; lap < group->times && parser->map->period < parser->size; lap++) {
        for (size_t i = 0; i < group->count; i++) {
            if (!place(parser, group->blocks[i]))
                return false;
        }
    }
    return true;
}

static bool take_item(struct parser *parser)
{
    struct node_block block;
    if (!take(parser, "["))
        return take_block(parser, &block) && place(parser, block);
    struct group group = {0};
    bool is_placed = take_group(parser, &group) && place_group(parser, &group);
    free(group.blocks);
    return is_placed;
}

static bool take_items(struct parser *parser)
{
    do {
        if (!take_item(parser))
            return false;
    } while (take(parser, ","));
    return true;
}

bool mapping_parse(const char *text, int size, struct node_map *map)
{
    struct parser parser = {text, size, map};
    if (take(&parser, "(") && take(&parser, "vector") && take(&parser, ",") && take_items(&parser) &&
        take(&parser, ")"))
        return true;
    node_map_clear(map);
    return false;
}

/* For a distribution that it cannot describe, Slurm's pmi2 plugin gives each rank a node of its own. */
void mapping_adopt(const char *text, struct job *joined)
{
    if (!mapping_parse(text, joined->size, &joined->nodes) || !getenv("PMI_JOBID"))
        return;
    if (joined->nodes.node_count > service_variable("SLURM_STEP_NUM_NODES", INT_MAX))
        node_map_clear(&joined->nodes);
}
