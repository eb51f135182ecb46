#include "datatype/typemap.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

static int64_t add(struct typemap *map, int64_t a, int64_t b)
{
    int64_t sum;
    map->overflowed |= __builtin_add_overflow(a, b, &sum);
    return sum;
}

static int64_t multiply(struct typemap *map, int64_t a, int64_t b)
{
    int64_t product;
    map->overflowed |= __builtin_mul_overflow(a, b, &product);
    return product;
}

static void check_true_extent(struct typemap *map)
{
    int64_t true_extent;
    map->overflowed |= __builtin_sub_overflow(map->true_ub, map->true_lb, &true_extent);
}

/* Moves the lower bounds by one distance and the upper bounds by another. */
static void move_bounds(struct typemap *map, int64_t lower, int64_t upper)
{
    if (map->layout.size > 0) {
        map->true_lb = add(map, map->true_lb, lower);
        map->true_ub = add(map, map->true_ub, upper);
        check_true_extent(map);
    }
    if (map->has_lb)
        map->lb = add(map, map->lb, lower);
    if (map->has_ub)
        map->ub = add(map, map->ub, upper);
    else if (map->layout.size > 0)
        map->padded_ub = add(map, map->padded_ub, upper);
}

struct typemap typemap_of(const struct datatype *type, int64_t count)
{
    struct typemap map = {
        .layout = layout_share(type->layout),
        .true_lb = type->true_lb,
        .true_ub = type->true_lb + type->true_extent,
        .padded_ub = type->lb + type->extent,
        .lb = type->lb,
        .ub = type->lb + type->extent,
        .has_lb = type->has_lb_marker,
        .has_ub = type->has_ub_marker,
    };
    typemap_repeat(&map, count, 1, type->extent);
    return map;
}

struct typemap typemap_copy(const struct typemap *map)
{
    layout_share(map->layout);
    return *map;
}

void typemap_discard(struct typemap *map)
{
    layout_release(map->layout);
    *map = (struct typemap){.overflowed = map->overflowed};
}

void typemap_repeat(struct typemap *map, int64_t count, int64_t stride, int64_t unit)
{
    if (count == 0)
        typemap_discard(map);
    if (count <= 1)
        return;
    int64_t step = multiply(map, stride, unit);
    int64_t last = multiply(map, count - 1, step);
    move_bounds(map, smaller(last, 0), larger(last, 0));
    multiply(map, count, map->layout.size);
    if (map->overflowed)
        typemap_discard(map);
    map->layout = layout_repeat(map->layout, count, step);
}

void typemap_shift(struct typemap *map, int64_t distance, int64_t unit)
{
    int64_t bytes = multiply(map, distance, unit);
    move_bounds(map, bytes, bytes);
    if (map->overflowed)
        typemap_discard(map);
    if (map->layout.size > 0)
        map->layout.offset += bytes;
}

void typemap_resize(struct typemap *map, int64_t lb, int64_t extent, int64_t unit)
{
    map->has_lb = true;
    map->has_ub = true;
    map->lb = lb;
    map->ub = add(map, lb, multiply(map, extent, unit));
    if (map->overflowed)
        typemap_discard(map);
}

struct typemap_list typemap_list_new(int64_t capacity)
{
    return (struct typemap_list){.items = memory_resize(NULL, larger(capacity, 1), sizeof(struct layout))};
}

void typemap_list_add(struct typemap_list *list, struct typemap map)
{
    struct typemap *whole = &list->whole;
    whole->overflowed |= map.overflowed;
    if (map.has_lb)
        whole->lb = whole->has_lb ? smaller(whole->lb, map.lb) : map.lb;
    if (map.has_ub)
        whole->ub = whole->has_ub ? larger(whole->ub, map.ub) : map.ub;
    whole->has_lb |= map.has_lb;
    whole->has_ub |= map.has_ub;
    if (map.layout.size == 0)
        return;
    whole->true_lb = list->count > 0 ? smaller(whole->true_lb, map.true_lb) : map.true_lb;
    whole->true_ub = list->count > 0 ? larger(whole->true_ub, map.true_ub) : map.true_ub;
    whole->padded_ub = list->count > 0 ? larger(whole->padded_ub, map.padded_ub) : map.padded_ub;
    whole->layout.size = add(whole, whole->layout.size, map.layout.size);
    list->items[list->count++] = map.layout;
}

struct typemap typemap_list_finish(struct typemap_list *list)
{
    struct typemap whole = list->whole;
    check_true_extent(&whole);
    if (whole.overflowed) {
        for (int64_t i = 0; i < list->count; i++)
            layout_release(list->items[i]);
        typemap_discard(&whole);
    } else {
        whole.layout = layout_join(list->items, list->count);
    }
    free(list->items);
    return whole;
}
