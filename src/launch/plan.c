#include "launch/plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

int plan_appnum(const struct plan *plan, int rank)
{
    int appnum = 0;
    while (rank >= plan->programs[appnum].demand.rank_count)
        rank -= plan->programs[appnum++].demand.rank_count;
    return appnum;
}

static void put_block(struct evbuffer *bytes, const char *block, size_t length)
{
    evbuffer_add(bytes, &length, sizeof length);
    evbuffer_add(bytes, block, length);
}

void plan_encode(const struct plan *plan, struct evbuffer *bytes)
{
    evbuffer_add(bytes, plan, offsetof(struct plan, programs));
    for (int i = 0; i < plan->program_count; i++) {
        const struct program *program = &plan->programs[i];
        evbuffer_add(bytes, &program->demand, sizeof program->demand);
        put_block(bytes, program->path, strlen(program->path));
        put_block(bytes, program->directory, strlen(program->directory));
        put_block(bytes, program->arguments.bytes, program->arguments.length);
        put_block(bytes, program->environment.bytes, program->environment.length);
    }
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

static bool take_program(struct evbuffer *bytes, struct program *program)
{
    size_t length = 0;
    return take(bytes, &program->demand, sizeof program->demand) &&
           take_block(bytes, &program->path, &length) && take_block(bytes, &program->directory, &length) &&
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
    return true;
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
    *plan = (struct plan){0};
}
