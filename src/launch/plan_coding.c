/* A plan as bytes. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/plain.h"
#include "launch/plan.h"

enum { WIDEST_FAN_OUT = 1024 };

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

static bool take_words(struct evbuffer *bytes, struct words *words)
{
    return take_block(bytes, &words->bytes, &words->length) &&
           (words->length == 0 || words->bytes[words->length - 1] == '\0');
}

static bool has_sound_numbers(const struct plan *plan)
{
    return plain_is_within(plan->size, 1, MOST_RANKS) &&
           plain_is_within(plan->program_count, 1, plan->size) &&
           plain_is_within(plan->host_count, 1, MOST_RANKS) &&
           plain_is_within(plan->first_host, 0, MOST_RANKS) &&
           plain_is_within(plan->fan_out, 1, WIDEST_FAN_OUT) && plain_is_within(plan->depth, 0, MOST_RANKS) &&
           plain_is_within(plan->start_method, 0, START_APRUN) && plan->silence_seconds > 0 &&
           plain_is_within(plan->rules.bind_to, 0, LEVEL_NODE) &&
           plain_is_within(plan->rules.map_by, 0, LEVEL_NODE) && plan->rules.ranks_per_part >= 0;
}

static bool take_fixed_part(struct evbuffer *bytes, struct plan *plan)
{
    if (!take(bytes, plan, offsetof(struct plan, programs)) || !has_sound_numbers(plan))
        return false;
    bool has_sound_flags =
        plain_is_flag(&plan->needs_pmi) && plain_is_flag(&plan->has_input) &&
        plain_is_flag(&plan->survives) && plain_is_flag(&plan->rules.hwthreads_are_cores) &&
        plain_is_flag(&plan->rules.has_scheduler) && plain_is_flag(&plan->caller.has_fixed_addresses);
    bool has_sound_texts = plain_is_text(plan->parent_port, sizeof plan->parent_port) &&
                           plain_is_text(plan->key, sizeof plan->key) &&
                           plain_is_text(plan->desk_name, sizeof plan->desk_name) &&
                           plain_is_text(plan->rules.cpu_list, sizeof plan->rules.cpu_list);
    /* Room is made for no more programs and hosts than can follow. */
    size_t least_bytes =
        plan->program_count * sizeof(struct demand) + plan->host_count * sizeof(struct contact);
    return has_sound_flags && has_sound_texts && least_bytes <= evbuffer_get_length(bytes);
}

static bool take_program(struct evbuffer *bytes, struct program *program)
{
    struct demand *demand = &program->demand;
    return take(bytes, demand, sizeof *demand) && demand->rank_count >= 1 && demand->threads >= 1 &&
           plain_is_flag(&demand->is_exact) && take_text(bytes, &program->path) &&
           take_text(bytes, &program->directory) && take_words(bytes, &program->arguments) &&
           take_words(bytes, &program->environment);
}

static bool take_programs(struct evbuffer *bytes, struct plan *plan)
{
    plan->programs = memory_zeroed(plan->program_count, sizeof *plan->programs);
    int64_t rank_count = 0;
    for (int i = 0; i < plan->program_count; i++) {
        if (!take_program(bytes, &plan->programs[i]))
            return false;
        rank_count += plan->programs[i].demand.rank_count;
    }
    return rank_count == plan->size;
}

bool plan_is_sound_contact(const struct contact *contact)
{
    return plain_is_text(contact->address, sizeof contact->address) &&
           plain_is_text(contact->port, sizeof contact->port) &&
           plain_is_text(contact->call, sizeof contact->call) &&
           plain_is_text(contact->answer, sizeof contact->answer);
}

static bool take_hosts(struct evbuffer *bytes, struct plan *plan)
{
    plan->hosts = memory_zeroed(plan->host_count, sizeof *plan->hosts);
    for (struct host *host = plan->hosts; host < plan->hosts + plan->host_count; host++) {
        if (!take_text(bytes, &host->name) || !take_optional_text(bytes, &host->user) ||
            !take(bytes, &host->contact, sizeof host->contact) || !plan_is_sound_contact(&host->contact))
            return false;
    }
    return true;
}

static bool take_node_map(struct evbuffer *bytes, struct plan *plan)
{
    while (evbuffer_get_length(bytes) > 0) {
        struct node_block block;
        if (!take(bytes, &block, sizeof block) || !plain_is_within(block.first_node, 0, MOST_RANKS) ||
            !plain_is_within(block.node_count, 1, MOST_RANKS) || block.ranks_per_node < 1 ||
            plan->nodes.period > INT64_MAX / 2)
            return false;
        node_map_append(&plan->nodes, block.first_node, block.node_count, block.ranks_per_node);
    }
    return plan->first_host + plan->host_count <= plan->nodes.node_count;
}

bool plan_decode(struct evbuffer *bytes, struct plan *plan)
{
    return take_fixed_part(bytes, plan) && take_programs(bytes, plan) && take_hosts(bytes, plan) &&
           take_optional_text(bytes, &plan->start_program) &&
           take_words(bytes, &plan->callers_host_variables) && take_node_map(bytes, plan);
}
