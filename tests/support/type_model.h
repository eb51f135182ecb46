/* type_model.h - random nested datatypes, each with its type map written out entry by entry.
 *
 * The maps follow the standard's definitions as plainly as possible, and share nothing with the library.
 * Padding follows docs/datatypes.md.
 */
#pragma once

#include <string.h>

#include "support/check.h"

enum entry_kind { DATA, LB_MARKER, UB_MARKER };

struct entry {
    enum entry_kind kind;
    MPI_Aint offset;
    int size, alignment;
};

struct model {
    MPI_Datatype type;
    struct entry *entries;
    int count, capacity;
    MPI_Aint padded_ub; /* if there is data and no marker */
};

enum { MOST_BLOCKS = 6, MOST_DIMENSIONS = 3, ENOUGH_ENTRIES = 400 };

static inline void model_add(struct model *model, struct entry entry)
{
    if (model->count == model->capacity) {
        model->capacity = 2 * model->capacity + 8;
        model->entries = reallocarray(model->entries, model->capacity, sizeof entry);
    }
    model->entries[model->count++] = entry;
}

static inline void model_free(struct model *model)
{
    MPI_Type_free(&model->type);
    free(model->entries);
}

struct bounds {
    MPI_Aint lb, ub;
    bool exist;
};

static inline struct bounds bounds_of(const struct model *model, enum entry_kind kind)
{
    struct bounds bounds = {0};
    for (int i = 0; i < model->count; i++) {
        const struct entry *entry = &model->entries[i];
        if (entry->kind != kind)
            continue;
        if (!bounds.exist || entry->offset < bounds.lb)
            bounds.lb = entry->offset;
        if (!bounds.exist || entry->offset + entry->size > bounds.ub)
            bounds.ub = entry->offset + entry->size;
        bounds.exist = true;
    }
    return bounds;
}

static inline struct bounds model_bounds(const struct model *model)
{
    if (bounds_of(model, LB_MARKER).exist)
        return (struct bounds){bounds_of(model, LB_MARKER).lb, bounds_of(model, UB_MARKER).ub, true};
    struct bounds bounds = bounds_of(model, DATA);
    if (bounds.exist)
        bounds.ub = model->padded_ub;
    return bounds;
}

/* As a C compiler pads a struct. */
static inline void model_pad(struct model *model)
{
    MPI_Aint lb = bounds_of(model, DATA).lb;
    for (int i = 0; i < model->count; i++)
        while ((model->padded_ub - lb) % model->entries[i].alignment != 0)
            model->padded_ub++;
}

static inline MPI_Aint model_extent(const struct model *model)
{
    struct bounds bounds = model_bounds(model);
    return bounds.ub - bounds.lb;
}

/* Appends `length` consecutive elements of `old`. */
static inline void model_place(struct model *model, const struct model *old, int length, MPI_Aint offset)
{
    MPI_Aint extent = model_extent(old);
    MPI_Aint end = old->padded_ub + offset + (length - 1) * extent;
    if (length > 0 && old->count > 0 && (model->count == 0 || end > model->padded_ub))
        model->padded_ub = end;
    for (int element = 0; element < length; element++)
        for (int i = 0; i < old->count; i++) {
            struct entry entry = old->entries[i];
            entry.offset += offset + element * extent;
            model_add(model, entry);
        }
}

static inline void model_drop_markers(struct model *model)
{
    int kept = 0;
    for (int i = 0; i < model->count; i++)
        if (model->entries[i].kind == DATA)
            model->entries[kept++] = model->entries[i];
    model->count = kept;
}

static inline void model_mark(struct model *model, MPI_Aint lb, MPI_Aint extent)
{
    model_drop_markers(model);
    model_add(model, (struct entry){LB_MARKER, lb, 0, 1});
    model_add(model, (struct entry){UB_MARKER, lb + extent, 0, 1});
}

/* How types are drawn. */
struct recipe {
    struct random *random;
    bool only_ints; /* so that any two types have matching signatures */
};

static inline struct model draw_basic(struct recipe recipe)
{
    const struct {
        MPI_Datatype type;
        int size, alignment, int_offset; /* of a pair's second member */
    } basics[] = {
        {MPI_INT, 4, 4, 0},        {MPI_CHAR, 1, 1, 0},
        {MPI_SHORT, 2, 2, 0},      {MPI_DOUBLE, 8, 8, 0},
        {MPI_SHORT_INT, 2, 2, 4},  {MPI_LONG_DOUBLE, 16, 16, 0},
        {MPI_DOUBLE_INT, 8, 8, 8}, {MPI_C_FLOAT_COMPLEX, 8, 4, 0},
    };
    int choice = recipe.only_ints ? 0 : random_below(recipe.random, sizeof basics / sizeof *basics);
    struct model model = {0};
    MPI_Type_dup(basics[choice].type, &model.type);
    model_add(&model, (struct entry){DATA, 0, basics[choice].size, basics[choice].alignment});
    if (basics[choice].int_offset)
        model_add(&model, (struct entry){DATA, basics[choice].int_offset, 4, 4});
    model.padded_ub = bounds_of(&model, DATA).ub;
    model_pad(&model);
    return model;
}

static inline int draw_count(struct random *random, int most)
{
    return random_below(random, 16) == 0 ? 0 : random_between(random, 1, most);
}

/* Mostly a little more than `needed`, in either direction. Sometimes less, so that entries overlap. */
static inline int draw_step(struct random *random, MPI_Aint needed)
{
    int choice = random_below(random, 12);
    if (choice == 0)
        return random_between(random, -2, 2);
    int step = (int)labs(needed) + (choice % 2 ? 0 : random_between(random, 1, 5));
    return choice < 4 ? -step : step;
}

static inline void draw_contiguous(struct random *random, const struct model *old, struct model *model)
{
    int count = draw_count(random, 5);
    MPI_Type_contiguous(count, old->type, &model->type);
    model_place(model, old, count, 0);
}

static inline void draw_vector(struct random *random, const struct model *old, struct model *model)
{
    int count = draw_count(random, old->count < 8 ? 40 : 4);
    int length = draw_count(random, 3);
    MPI_Aint stride = 0;
    if (random_below(random, 2)) {
        int step = draw_step(random, length);
        stride = step * model_extent(old);
        MPI_Type_vector(count, length, step, old->type, &model->type);
    } else {
        stride = draw_step(random, length * model_extent(old));
        MPI_Type_create_hvector(count, length, stride, old->type, &model->type);
    }
    for (int i = 0; i < count; i++)
        model_place(model, old, length, i * stride);
}

static inline void draw_indexed(struct random *random, const struct model *old, struct model *model)
{
    bool in_bytes = random_below(random, 2);
    bool one_length = random_below(random, 2);
    MPI_Aint extent = model_extent(old);
    int count = draw_count(random, MOST_BLOCKS);
    int lengths[MOST_BLOCKS] = {draw_count(random, 3)};
    int indexes[MOST_BLOCKS];
    MPI_Aint offsets[MOST_BLOCKS];
    int next = random_between(random, -20, 20);
    for (int i = 0; i < count; i++) {
        lengths[i] = one_length ? lengths[0] : draw_count(random, 3);
        indexes[i] = next;
        offsets[i] = in_bytes ? next : next * extent;
        next += abs(draw_step(random, in_bytes ? lengths[i] * extent : lengths[i]));
        if (random_below(random, 8) == 0)
            next = -3 * next;
        model_place(model, old, lengths[i], offsets[i]);
    }
    if (in_bytes && one_length)
        MPI_Type_create_hindexed_block(count, lengths[0], offsets, old->type, &model->type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, offsets, old->type, &model->type);
    else if (one_length)
        MPI_Type_create_indexed_block(count, lengths[0], indexes, old->type, &model->type);
    else
        MPI_Type_indexed(count, lengths, indexes, old->type, &model->type);
}

static inline void draw_resized(struct random *random, const struct model *old, struct model *model)
{
    struct bounds data = bounds_of(old, DATA);
    MPI_Aint lb = random_between(random, -16, 16);
    MPI_Aint extent = draw_step(random, data.ub - data.lb);
    MPI_Type_create_resized(old->type, lb, extent, &model->type);
    model_place(model, old, 1, 0);
    model_mark(model, lb, extent);
}

/* An array, and for each dimension the indexes that are chosen. */
struct selection {
    int dimensions, order;
    int sizes[MOST_DIMENSIONS];
    bool is_chosen[MOST_DIMENSIONS][16];
};

static inline struct selection draw_array(struct random *random)
{
    struct selection selection = {.dimensions = random_between(random, 1, MOST_DIMENSIONS)};
    selection.order = random_below(random, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int i = 0; i < selection.dimensions; i++)
        selection.sizes[i] = random_between(random, 1, 15 / selection.dimensions);
    return selection;
}

static inline void model_select(struct model *model, const struct model *old,
                                const struct selection *selection)
{
    int cells = 1;
    for (int i = 0; i < selection->dimensions; i++)
        cells *= selection->sizes[i];
    MPI_Aint extent = model_extent(old);
    for (int cell = 0; cell < cells; cell++) {
        bool is_chosen = true;
        for (int step = 0, rest = cell; step < selection->dimensions; step++) {
            int i = selection->order == MPI_ORDER_C ? selection->dimensions - 1 - step : step;
            is_chosen &= selection->is_chosen[i][rest % selection->sizes[i]];
            rest /= selection->sizes[i];
        }
        if (is_chosen)
            model_place(model, old, 1, cell * extent);
    }
    model_mark(model, 0, cells * extent);
}

static inline void draw_subarray(struct random *random, const struct model *old, struct model *model)
{
    struct selection array = draw_array(random);
    int subsizes[MOST_DIMENSIONS], starts[MOST_DIMENSIONS];
    for (int i = 0; i < array.dimensions; i++) {
        subsizes[i] = draw_count(random, array.sizes[i]);
        starts[i] = random_between(random, 0, array.sizes[i] - subsizes[i]);
        memset(array.is_chosen[i] + starts[i], true, subsizes[i]);
    }
    MPI_Type_create_subarray(array.dimensions, array.sizes, subsizes, starts, array.order, old->type,
                             &model->type);
    model_select(model, old, &array);
}

static inline void draw_darray(struct random *random, const struct model *old, struct model *model)
{
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct selection array = draw_array(random);
    int distributions[MOST_DIMENSIONS], arguments[MOST_DIMENSIONS], grid[MOST_DIMENSIONS];
    int processes = 1;
    int rank = 0;
    for (int i = 0; i < array.dimensions; i++) {
        distributions[i] = kinds[random_below(random, 3)];
        grid[i] = distributions[i] == MPI_DISTRIBUTE_NONE ? 1 : random_between(random, 1, 3);
        int place = random_below(random, grid[i]);
        rank = rank * grid[i] + place;
        processes *= grid[i];
        int block = distributions[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (array.sizes[i] + grid[i] - 1) / grid[i];
        int more = random_below(random, 3);
        arguments[i] = more ? block + more : MPI_DISTRIBUTE_DFLT_DARG;
        for (int index = 0; index < array.sizes[i]; index++)
            array.is_chosen[i][index] = index / (block + more) % grid[i] == place;
    }
    MPI_Type_create_darray(processes, rank, array.dimensions, array.sizes, distributions, arguments, grid,
                           array.order, old->type, &model->type);
    model_select(model, old, &array);
}

static inline struct model draw_type(struct recipe recipe, int depth);

static inline struct model draw_struct(struct recipe recipe, int depth)
{
    struct model model = {0};
    struct model olds[MOST_BLOCKS];
    MPI_Datatype types[MOST_BLOCKS];
    int lengths[MOST_BLOCKS];
    MPI_Aint offsets[MOST_BLOCKS];
    int count = draw_count(recipe.random, MOST_BLOCKS);
    for (int i = 0; i < count; i++) {
        olds[i] = draw_type(recipe, random_below(recipe.random, depth));
        types[i] = olds[i].type;
        lengths[i] = draw_count(recipe.random, 2);
        offsets[i] = bounds_of(&model, DATA).ub - bounds_of(&olds[i], DATA).lb + draw_step(recipe.random, 0);
        model_place(&model, &olds[i], lengths[i], offsets[i]);
    }
    model_pad(&model);
    MPI_Type_create_struct(count, lengths, offsets, types, &model.type);
    for (int i = 0; i < count; i++)
        model_free(&olds[i]);
    return model;
}

/* The types that it was made from are freed at once: it must not need their handles. */
static inline struct model draw_type(struct recipe recipe, int depth)
{
    void (*const constructors[])(struct random *, const struct model *, struct model *) = {
        draw_contiguous, draw_vector,  draw_vector,   draw_indexed,
        draw_indexed,    draw_resized, draw_subarray, draw_darray,
    };
    if (depth == 0)
        return draw_basic(recipe);
    if (random_below(recipe.random, 5) == 0)
        return draw_struct(recipe, depth);
    struct model old = draw_type(recipe, depth - 1);
    if (old.count > ENOUGH_ENTRIES)
        return old;
    struct model model = {0};
    constructors[random_below(recipe.random, sizeof constructors / sizeof *constructors)](recipe.random, &old,
                                                                                          &model);
    model_free(&old);
    return model;
}
