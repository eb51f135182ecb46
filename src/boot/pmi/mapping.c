#include "boot/pmi/mapping.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "boot/service.h"

struct parser {
    const char *rest;
    int size;
    struct node_map *map;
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
static bool place(struct parser *parser, int first_node, int node_count, int ranks_per_node)
{
    struct node_map *map = parser->map;
    int unplaced = (int)(parser->size - map->period);
    if (unplaced > 0 && first_node > map->node_count)
        return false;
    int full_nodes = (int)smaller(node_count, unplaced / ranks_per_node);
    if (full_nodes > 0)
        node_map_append(map, first_node, full_nodes, ranks_per_node);
    if (full_nodes < node_count && unplaced % ranks_per_node > 0)
        node_map_append(map, first_node + full_nodes, 1, unplaced % ranks_per_node);
    return true;
}

static bool take_block(struct parser *parser)
{
    int first_node = 0;
    if (!take(parser, "("))
        return take_number(parser, 0, &first_node) && place(parser, first_node, 1, 1);
    int node_count = 0;
    int ranks_per_node = 0;
    return take_number(parser, 0, &first_node) && take(parser, ",") && take_number(parser, 1, &node_count) &&
           take(parser, ",") && take_number(parser, 1, &ranks_per_node) && take(parser, ")") &&
           place(parser, first_node, node_count, ranks_per_node);
}

static bool take_list(struct parser *parser, bool (*take_one)(struct parser *parser))
{
    do {
        if (!take_one(parser))
            return false;
    } while (take(parser, ","));
    return true;
}

static bool take_item(struct parser *parser)
{
    if (!take(parser, "["))
        return take_block(parser);
    struct parser group = *parser;
    int times = 0;
    if (!take_list(parser, take_block) || !take(parser, "]x") || !take_number(parser, 1, &times))
        return false;
    for (int lap = 1; lap < times && parser->map->period < parser->size; lap++) {
        struct parser again = group;
        take_list(&again, take_block);
    }
    return true;
}

bool mapping_parse(const char *text, int size, struct node_map *map)
{
    struct parser parser = {text, size, map};
    if (take(&parser, "(") && take(&parser, "vector") && take(&parser, ",") &&
        take_list(&parser, take_item) && take(&parser, ")"))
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
