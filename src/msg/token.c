#include "msg/token.h"

#include "base/memory.h"

union place {
    void *thing;
    uint32_t next_free;
};

static union place *places;
static uint32_t capacity;
static uint32_t first_free;

static COLD void grow(void)
{
    uint32_t old_capacity = capacity;
    capacity = capacity ? 2 * capacity : 64;
    places = memory_resize(places, capacity, sizeof *places);
    for (uint32_t token = capacity - 1; token > 0 && token >= old_capacity; token--) {
        places[token].next_free = first_free;
        first_free = token;
    }
}

uint32_t token_issue(void *thing)
{
    if (!first_free)
        grow();
    uint32_t token = first_free;
    first_free = places[token].next_free;
    places[token].thing = thing;
    return token;
}

void *token_redeem(uint32_t token)
{
    void *thing = places[token].thing;
    places[token].next_free = first_free;
    first_free = token;
    return thing;
}
