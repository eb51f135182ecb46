/* Scans. There is one algorithm for every size, so that the order of combination never changes. */
#include "coll/algorithms/build.h"

/* Over the members from `first` on. After the round at some distance, a member holds the combination of
 * twice as many inputs, ending with its own. */
static void scan_from(const struct view *view, int first, struct reduction partial, struct buffer incoming)
{
    for (int64_t distance = 1; distance < view->size - first; distance *= 2) {
        if (view->rank + distance < view->size)
            step_send(view, (int)(view->rank + distance), reduction_input(&partial));
        if (view->rank - distance < first)
            continue;
        step_receive(view, (int)(view->rank - distance), incoming);
        step_wait(view);
        step_combine(view, partial.op, incoming.base, partial.input, reduction_output(&partial));
        partial.input = partial.output;
    }
    step_copy(view, reduction_output(&partial), reduction_input(&partial));
    step_wait(view);
}

void build_scan(const struct view *view, const struct reduction *reduction)
{
    scan_from(view, 0, *reduction, reduction_scratch(view, reduction));
}

/* A scan of the inputs, once each has moved one member up. */
void build_exscan(const struct view *view, const struct reduction *reduction)
{
    if (view->rank + 1 < view->size)
        step_send(view, view->rank + 1, reduction_input(reduction));
    if (view->rank == 0) {
        step_wait(view);
        return;
    }
    struct buffer incoming = reduction_scratch(view, reduction);
    struct buffer output = reduction_output(reduction);
    struct buffer landing = reduction->input == reduction->output ? incoming : output;
    step_receive(view, view->rank - 1, landing);
    step_wait(view);
    step_copy(view, output, landing);
    struct reduction shifted = *reduction;
    shifted.input = reduction->output;
    scan_from(view, 1, shifted, incoming);
}
