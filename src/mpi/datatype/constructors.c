#include "mpi/datatype/constructors.h"

#include "base/memory.h"
#include "mpi/datatype/description.h"

struct error *type_contiguous(int64_t count, struct datatype *old, struct datatype **type, bool is_large)
{
    struct argument arguments[] = {{ROLE_COUNT, 1, &count}};
    struct origin origin = {MPI_COMBINER_CONTIGUOUS, is_large, COUNT_OF(arguments), arguments};
    struct typemap map = typemap_of(old, count);
    return type_derive(&origin, &map, old, type);
}

/* What the strides and displacements of a constructor are measured in. */
struct scale {
    enum role role;
    int64_t bytes;
};

static const struct scale IN_BYTES = {ROLE_ADDRESS, 1};

static struct scale in_extents_of(const struct datatype *type)
{
    return (struct scale){ROLE_COUNT, type->extent};
}

static struct error *make_vector(int combiner, struct scale scale, int64_t count, int64_t length,
                                 int64_t stride, struct datatype *old, struct datatype **type, bool is_large)
{
    struct argument arguments[] = {
        {ROLE_COUNT, 1, &count}, {ROLE_COUNT, 1, &length}, {scale.role, 1, &stride}};
    struct origin origin = {combiner, is_large, COUNT_OF(arguments), arguments};
    struct typemap map = typemap_of(old, length);
    typemap_repeat(&map, count, stride, scale.bytes);
    return type_derive(&origin, &map, old, type);
}

struct error *type_vector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                          struct datatype **type, bool is_large)
{
    return make_vector(MPI_COMBINER_VECTOR, in_extents_of(old), count, length, stride, old, type, is_large);
}

struct error *type_hvector(int64_t count, int64_t length, int64_t stride, struct datatype *old,
                           struct datatype **type, bool is_large)
{
    return make_vector(MPI_COMBINER_HVECTOR, IN_BYTES, count, length, stride, old, type, is_large);
}

/* The arguments of a constructor that lists its blocks. */
struct blocks {
    int combiner;
    int64_t count;
    const int64_t *lengths, *displacements;
    struct datatype *const *types;
    struct scale scale;
};

static bool share_one_length(const struct blocks *blocks)
{
    return blocks->combiner == MPI_COMBINER_INDEXED_BLOCK || blocks->combiner == MPI_COMBINER_HINDEXED_BLOCK;
}

static struct member block_at(const struct blocks *blocks, int64_t index)
{
    return (struct member){blocks->types[blocks->combiner == MPI_COMBINER_STRUCT ? index : 0],
                           blocks->lengths[share_one_length(blocks) ? 0 : index]};
}

/* Like neighbours share one pattern, which saves memory and lets the layout see that they are alike. */
static struct typemap map_blocks(const struct blocks *blocks)
{
    struct typemap_list list = typemap_list_new(blocks->count);
    struct member previous = {0};
    struct typemap block = {0};
    for (int64_t i = 0; i < blocks->count; i++) {
        struct member member = block_at(blocks, i);
        if (member.count == 0)
            continue;
        if (member.type != previous.type || member.count != previous.count) {
            typemap_discard(&block);
            block = typemap_of(member.type, member.count);
            previous = member;
        }
        struct typemap placed = typemap_copy(&block);
        typemap_shift(&placed, blocks->displacements[i], blocks->scale.bytes);
        typemap_list_add(&list, placed);
    }
    typemap_discard(&block);
    return typemap_list_finish(&list);
}

static struct error *make_blocks(const struct blocks *blocks, struct datatype **type, bool is_large)
{
    int64_t length_count = share_one_length(blocks) ? 1 : blocks->count;
    struct argument arguments[] = {
        {ROLE_COUNT, 1, &blocks->count},
        {ROLE_COUNT, length_count, blocks->lengths},
        {blocks->scale.role, blocks->count, blocks->displacements},
    };
    struct origin origin = {blocks->combiner, is_large, COUNT_OF(arguments), arguments};
    struct typemap map = map_blocks(blocks);
    if (blocks->combiner != MPI_COMBINER_STRUCT)
        return type_derive(&origin, &map, blocks->types[0], type);

    map.is_struct = true;
    struct member *members = memory_resize(NULL, blocks->count, sizeof *members);
    for (int64_t i = 0; i < blocks->count; i++)
        members[i] = block_at(blocks, i);
    return type_new(&origin, &map, members, blocks->count, type);
}

struct error *type_indexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                           struct datatype *old, struct datatype **type, bool is_large)
{
    struct blocks blocks = {MPI_COMBINER_INDEXED, count, lengths, displacements, &old, in_extents_of(old)};
    return make_blocks(&blocks, type, is_large);
}

struct error *type_hindexed(int64_t count, const int64_t *lengths, const int64_t *displacements,
                            struct datatype *old, struct datatype **type, bool is_large)
{
    struct blocks blocks = {MPI_COMBINER_HINDEXED, count, lengths, displacements, &old, IN_BYTES};
    return make_blocks(&blocks, type, is_large);
}

struct error *type_indexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                 struct datatype *old, struct datatype **type, bool is_large)
{
    struct blocks blocks = {MPI_COMBINER_INDEXED_BLOCK, count, &length, displacements, &old,
                            in_extents_of(old)};
    return make_blocks(&blocks, type, is_large);
}

struct error *type_hindexed_block(int64_t count, int64_t length, const int64_t *displacements,
                                  struct datatype *old, struct datatype **type, bool is_large)
{
    struct blocks blocks = {MPI_COMBINER_HINDEXED_BLOCK, count, &length, displacements, &old, IN_BYTES};
    return make_blocks(&blocks, type, is_large);
}

struct error *type_struct(int64_t count, const int64_t *lengths, const int64_t *displacements,
                          struct datatype *const *olds, struct datatype **type, bool is_large)
{
    struct blocks blocks = {MPI_COMBINER_STRUCT, count, lengths, displacements, olds, IN_BYTES};
    return make_blocks(&blocks, type, is_large);
}

struct error *type_resized(struct datatype *old, int64_t lb, int64_t extent, struct datatype **type,
                           bool is_large)
{
    struct argument arguments[] = {{ROLE_ADDRESS, 1, &lb}, {ROLE_ADDRESS, 1, &extent}};
    struct origin origin = {MPI_COMBINER_RESIZED, is_large, COUNT_OF(arguments), arguments};
    struct typemap map = typemap_of(old, 1);
    typemap_resize(&map, lb, extent, 1);
    return type_derive(&origin, &map, old, type);
}

struct error *type_dup(struct datatype *old, struct datatype **type)
{
    struct typemap map = typemap_of(old, 1);
    struct datatype *copy = NULL;
    struct error *error = type_derive(&(struct origin){.combiner = MPI_COMBINER_DUP}, &map, old, &copy);
    if (error)
        return error;
    copy->is_committed = old->is_committed;
    error = attributes_copy(&old->object, &description_of(old)->attributes, &copy->object,
                            &copy->description->attributes);
    if (error)
        object_release(&copy->object);
    else
        *type = copy;
    return error;
}
