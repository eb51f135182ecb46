#include "coll/algorithms/build.h"

void build_neighbour_exchange(const struct view *view, const struct neighbourhood *neighbourhood,
                              const struct blocks *send, bool sends_one_block, const struct blocks *recv)
{
    for (int64_t i = 0; i < neighbourhood->count; i++) {
        const struct neighbour *neighbour = &neighbourhood->neighbours[i];
        if (neighbour->is_destination) {
            struct buffer block = blocks_at(send, sends_one_block ? 0 : neighbour->block);
            if (buffer_bytes(&block) > 0)
                step_send(view, neighbour->member, block);
        } else if (blocks_bytes_at(recv, neighbour->block) > 0) {
            step_receive(view, neighbour->member, blocks_at(recv, neighbour->block));
        }
    }
    step_wait(view);
}
