#include "tracer/whereabouts.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "tracer/places.h"
#include "tracer/sample.h"

/* An object as the first process that had it mapped it. Its debug information serves all the others. */
struct known_object {
    const char *path;
    Dwfl_Module *module;
    Dwarf_Addr start;
    void *places; /* a search tree of struct known_place */
};

struct known_place {
    uint64_t address;
    struct source_place place;
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct known_object *)a)->path, ((const struct known_object *)b)->path);
}

static int compare_addresses(const void *a, const void *b)
{
    uint64_t first = ((const struct known_place *)a)->address;
    uint64_t second = ((const struct known_place *)b)->address;
    return (first > second) - (first < second);
}

static void *keep(const void *entry, size_t bytes, void **tree, comparison_fn_t compare)
{
    void *kept = memcpy(memory_alloc(bytes), entry, bytes);
    memory_required(tsearch(kept, tree, compare));
    return kept;
}

static struct source_place place_in(struct known_object *object, uint64_t distance)
{
    struct known_place wanted = {.address = object->start + distance};
    struct known_place **found = tfind(&wanted, &object->places, compare_addresses);
    if (found)
        return (*found)->place;
    struct places places;
    places_find(object->module, wanted.address, DETAIL_LINES, &places);
    wanted.place = places.of[0];
    keep(&wanted, sizeof wanted, &object->places, compare_addresses);
    return wanted.place;
}

/* True if the module is the first of its file, so that its process must stay open. */
static bool look_up(Dwfl_Module *module, uint64_t address, struct source_place *place)
{
    static void *objects;
    struct known_object own = {.module = module};
    own.path = dwfl_module_info(module, NULL, &own.start, NULL, NULL, NULL, NULL, NULL);
    struct known_object **found = tfind(&own, &objects, compare_paths);
    *place = place_in(found ? *found : keep(&own, sizeof own, &objects, compare_paths), address - own.start);
    return !found;
}

static void answer(const struct whereabouts *question, int number)
{
    Dwfl *process = process_open(question->pid);
    if (!process)
        return;
    struct stack stack = {0};
    if (question->return_address != 0)
        stack.addresses[stack.depth++] = question->return_address - 1;
    else
        sample_stack(process, question->pid, &stack);

    bool is_kept = false;
    for (int i = 0; i < stack.depth; i++) {
        Dwfl_Module *module = dwfl_addrmodule(process, stack.addresses[i]);
        if (module && places_is_of_program(module)) {
            struct located located = {.question = number};
            is_kept = look_up(module, stack.addresses[i], &located.place);
            fwrite(&located, sizeof located, 1, stdout);
            break;
        }
    }
    if (!is_kept)
        dwfl_end(process);
}

void whereabouts_answer(const struct whereabouts *questions, int count)
{
    /* Samples can be slow, and time may run out. */
    for (int i = 0; i < count; i++) {
        if (questions[i].return_address != 0)
            answer(&questions[i], i);
    }
    for (int i = 0; i < count; i++) {
        if (questions[i].return_address == 0)
            answer(&questions[i], i);
    }
}
