#include "mpi/window/served/apply.h"

#include "datatype/blocks.h"
#include "datatype/op.h"
#include "datatype/predefined.h"
#include "mpi/window/regions.h"

static const struct stretch *stretches_of(const struct order *order)
{
    return (const struct stretch *)(order + 1);
}

static const char *data_of(const struct order *order)
{
    return (const char *)(stretches_of(order) + order->stretch_count);
}

const struct order *order_after(const struct order *order)
{
    int64_t copies = 0;
    if (order->kind == ORDER_SWAP)
        copies = 2;
    else if (order->kind == ORDER_PUT || (order->op != 0 && order->op != HANDLE_NO_OP))
        copies = 1;
    return (const struct order *)(data_of(order) + round_up(copies * order->bytes, sizeof(int64_t)));
}

static bool is_attached(const struct win *win, uint64_t address, const struct stretch *stretch)
{
    int64_t last = (int64_t)stretch->stride * (stretch->count - 1);
    if (regions_cover(win, address + smaller(last, 0), labs(last) + stretch->length))
        return true;
    for (int64_t i = 0; i < stretch->count; i++)
        if (!regions_cover(win, address + i * stretch->stride, stretch->length))
            return false;
    return true;
}

/* The origin knows the bounds of any other window, and has checked them. */
bool order_is_allowed(const struct win *win, const struct order *order)
{
    if (win->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return true;
    if (order->stretch_count == 0)
        return regions_cover(win, order->address, order->bytes);
    const struct stretch *stretches = stretches_of(order);
    for (int i = 0; i < order->stretch_count; i++)
        if (!is_attached(win, order->address + stretches[i].offset, &stretches[i]))
            return false;
    return true;
}

static void gather(const struct order *order, char *packed)
{
    if (order->stretch_count == 0)
        memcpy(packed, (char *)order->address, order->bytes);
    for (const struct stretch *stretch = stretches_of(order); (const char *)stretch < data_of(order);
         stretch++) {
        blocks_copy(packed, stretch->length, (char *)(order->address + stretch->offset), stretch->stride,
                    stretch->length, stretch->count);
        packed += (int64_t)stretch->length * stretch->count;
    }
}

static void scatter(const struct order *order, const char *packed)
{
    if (order->stretch_count == 0)
        memcpy((char *)order->address, packed, order->bytes);
    for (const struct stretch *stretch = stretches_of(order); (const char *)stretch < data_of(order);
         stretch++) {
        blocks_copy((char *)(order->address + stretch->offset), stretch->stride, packed, stretch->length,
                    stretch->length, stretch->count);
        packed += (int64_t)stretch->length * stretch->count;
    }
}

static void accumulate(const struct order *order)
{
    static _Alignas(CACHE_LINE) char values[ORDER_DATA_BYTES];
    const struct op *op = object_find(order->op, OBJECT_OP);
    const struct unit *unit = predefined_type(order->type)->unit;
    if (op->kind == OP_NO_OP)
        return;
    if (op->kind == OP_REPLACE) {
        scatter(order, data_of(order));
    } else if (order->stretch_count == 0) {
        op_combine_packed(op, unit, data_of(order), (char *)order->address, order->bytes);
    } else {
        gather(order, values);
        op_combine_packed(op, unit, data_of(order), values, order->bytes);
        scatter(order, values);
    }
}

int64_t order_apply(const struct order *order, char *fetched)
{
    bool fetches = order->kind != ORDER_PUT && order->kind != ORDER_ACCUMULATE;
    if (fetches)
        gather(order, fetched);
    if (order->kind == ORDER_ACCUMULATE || order->kind == ORDER_GET_ACCUMULATE)
        accumulate(order);
    else if (order->kind == ORDER_PUT ||
             (order->kind == ORDER_SWAP && memcmp(fetched, data_of(order) + order->bytes, order->bytes) == 0))
        scatter(order, data_of(order));
    return fetches ? order->bytes : 0;
}
