#include "launch/planner/order.h"

#include <stdlib.h>

#include "base/memory.h"

struct order_program *order_add_program(struct order *order)
{
    order->programs = memory_resize(order->programs, order->program_count + 1, sizeof *order->programs);
    struct order_program *program = &order->programs[order->program_count++];
    *program = (struct order_program){0};
    return program;
}

void order_clear(struct order *order)
{
    for (int i = 0; i < order->program_count; i++) {
        words_clear(&order->programs[i].variables.entries);
        words_clear(&order->programs[i].arguments);
        roster_clear(&order->programs[i].host_list);
        roster_clear(&order->programs[i].host_file);
    }
    free(order->programs);
    roster_clear(&order->excluded);
    words_clear(&order->variables.entries);
    *order = (struct order){0};
}
