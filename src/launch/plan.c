#include "launch/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void plan_add_host(struct plan *plan, const char *name, const char *user)
{
    int count = plan->host_count++;
    if ((count & (count + 1)) == 0) /* the room doubles at 0, 1, 3, 7, ... */
        plan->hosts = memory_resize(plan->hosts, 2 * count + 1, sizeof *plan->hosts);
    plan->hosts[count] =
        (struct host){.name = memory_string(name), .user = user ? memory_string(user) : NULL};
}

const char *plan_host_name(const struct plan *plan, int node)
{
    return plan->hosts[node - plan->first_host].name;
}

const char *plan_host_of_rank(const struct plan *plan, int rank)
{
    return plan_host_name(plan, node_map_find(&plan->nodes, rank));
}

int plan_forked_host(const struct plan *plan)
{
    if (plan->start_method == START_FORK)
        return 0;
    return plan->start_method == START_SSH ? plan->own_host : NO_HOST;
}

int plan_appnum(const struct plan *plan, int rank)
{
    int appnum = 0;
    while (rank >= plan->programs[appnum].demand.rank_count)
        rank -= plan->programs[appnum++].demand.rank_count;
    return appnum;
}

static void put_block(struct evbuffer *bytes, const void *block, size_t length)
{
    evbuffer_add(bytes, &length, sizeof length);
    if (length > 0)
        evbuffer_add(bytes, block, length);
}

static void put_text(struct evbuffer *bytes, const char *text)
{
    put_block(bytes, text, text ? strlen(text) : 0);
}

void plan_encode(const struct plan *plan, int first_host, int host_count, struct evbuffer *bytes)
{
    struct plan part = *plan;
    part.first_host = first_host;
    part.host_count = host_count;
    evbuffer_add(bytes, &part, offsetof(struct plan, programs));
    for (int i = 0; i < plan->program_count; i++) {
        const struct program *program = &plan->programs[i];
        evbuffer_add(bytes, &program->demand, sizeof program->demand);
        put_text(bytes, program->path);
        put_text(bytes, program->directory);
        put_block(bytes, program->arguments.bytes, program->arguments.length);
        put_block(bytes, program->environment.bytes, program->environment.length);
    }
    for (int i = 0; i < host_count; i++) {
        const struct host *host = &plan->hosts[first_host - plan->first_host + i];
        put_text(bytes, host->name);
        put_text(bytes, host->user);
        evbuffer_add(bytes, &host->contact, sizeof host->contact);
    }
    put_text(bytes, plan->start_program);
    put_block(bytes, plan->callers_host_variables.bytes, plan->callers_host_variables.length);
    evbuffer_add(bytes, plan->nodes.blocks, plan->nodes.block_count * sizeof *plan->nodes.blocks);
}

static bool take(struct evbuffer *bytes, void *place, size_t length)
{
    return evbuffer_remove(bytes, place, length) == (int)length;
}

static bool take_block(struct evbuffer *bytes, char **block, size_t *length)
{
    if (!take(bytes, length, sizeof *length) || *length > evbuffer_get_length(bytes))
        return false;
    *block = memory_zeroed(*length + 1, 1);
    return take(bytes, *block, *length);
}

static bool take_text(struct evbuffer *bytes, char **text)
{
    size_t length = 0;
    return take_block(bytes, text, &length);
}

/* An empty one stands for NULL. */
static bool take_optional_text(struct evbuffer *bytes, char **text)
{
    if (!take_text(bytes, text))
        return false;
    if (**text == '\0') {
        free(*text);
        *text = NULL;
    }
    return true;
}

static bool take_program(struct evbuffer *bytes, struct program *program)
{
    return take(bytes, &program->demand, sizeof program->demand) && take_text(bytes, &program->path) &&
           take_text(bytes, &program->directory) &&
           take_block(bytes, &program->arguments.bytes, &program->arguments.length) &&
           take_block(bytes, &program->environment.bytes, &program->environment.length);
}

bool plan_decode(struct evbuffer *bytes, struct plan *plan)
{
    if (!take(bytes, plan, offsetof(struct plan, programs)))
        return false;
    plan->programs = memory_zeroed(plan->program_count, sizeof *plan->programs);
    for (int i = 0; i < plan->program_count; i++) {
        if (!take_program(bytes, &plan->programs[i]))
            return false;
    }
    plan->hosts = memory_zeroed(plan->host_count, sizeof *plan->hosts);
    for (struct host *host = plan->hosts; host < plan->hosts + plan->host_count; host++) {
        if (!take_text(bytes, &host->name) || !take_optional_text(bytes, &host->user) ||
            !take(bytes, &host->contact, sizeof host->contact))
            return false;
    }
    struct words *variables = &plan->callers_host_variables;
    if (!take_optional_text(bytes, &plan->start_program) ||
        !take_block(bytes, &variables->bytes, &variables->length))
        return false;
    struct node_block block;
    while (take(bytes, &block, sizeof block))
        node_map_append(&plan->nodes, block.first_node, block.node_count, block.ranks_per_node);
    return plan->nodes.block_count > 0;
}

void plan_clear(struct plan *plan)
{
    for (int i = 0; plan->programs && i < plan->program_count; i++) {
        struct program *program = &plan->programs[i];
        free(program->path);
        free(program->directory);
        words_clear(&program->arguments);
        words_clear(&program->environment);
    }
    free(plan->programs);
    for (int i = 0; plan->hosts && i < plan->host_count; i++) {
        free(plan->hosts[i].name);
        free(plan->hosts[i].user);
    }
    free(plan->hosts);
    for (int i = 0; i < plan->berth_count; i++) {
        free(plan->berths[i].name);
        free(plan->berths[i].user);
    }
    free(plan->berths);
    node_map_clear(&plan->nodes);
    free(plan->start_program);
    words_clear(&plan->callers_host_variables);
    *plan = (struct plan){0};
}
