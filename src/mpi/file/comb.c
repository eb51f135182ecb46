#include "mpi/file/comb.h"

#include "base/numbers.h"
#include "datatype/blocks.h"

/* Makes one more run part of a comb, if it fits there. */
static bool absorb(struct comb *comb, int64_t offset, int64_t length)
{
    if (comb->teeth == 1 && offset == comb_end(*comb)) {
        comb->length += length;
        comb->stride = comb->length;
        return true;
    }
    if (length != comb->length || offset < comb_end(*comb))
        return false;
    if (comb->teeth == 1)
        comb->stride = offset - comb->offset;
    if (offset - comb->offset != comb->teeth * comb->stride)
        return false;
    comb->teeth++;
    return true;
}

static bool append(struct comb_list *list, struct comb comb)
{
    bool is_absorbed =
        list->count > 0 && comb.teeth == 1 && absorb(&list->combs[list->count - 1], comb.offset, comb.length);
    if (!is_absorbed && list->count == list->capacity)
        return false;
    if (!is_absorbed)
        list->combs[list->count++] = comb;
    list->bytes += comb_bytes(comb);
    return true;
}

static bool is_comb(const struct pattern *pattern)
{
    return pattern->kind == PATTERN_STRIDED && !pattern->item.pattern && pattern->stride > pattern->item.size;
}

/* Recurses as deep as the layout is nested. */
bool comb_list_add(struct comb_list *list, struct layout layout, int64_t from, int64_t to)
{
    const struct pattern *pattern = layout.pattern;
    if (!pattern)
        return append(list, (struct comb){layout.offset + from, to - from, to - from, 1});

    for (int64_t index = pattern_find(pattern, from); from < to;) {
        struct layout item = pattern_item(pattern, index);
        item.offset += layout.offset;
        int64_t start = pattern_start(pattern, index);
        int64_t teeth = is_comb(pattern) && from == start ? (to - from) / item.size : 0;
        bool has_room = teeth > 1
                            ? append(list, (struct comb){item.offset, item.size, pattern->stride, teeth})
                            : comb_list_add(list, item, from - start, smaller(to - start, item.size));
        if (!has_room)
            return false;
        int64_t items = larger(teeth, 1);
        index += items;
        from = start + items * item.size;
    }
    return true;
}

int64_t comb_gather(struct comb comb, const struct excerpt *excerpt, char *packed)
{
    int64_t room = excerpt->end - comb.offset;
    if (room <= 0)
        return 0;
    const char *first = excerpt->data + (comb.offset - excerpt->first);
    int64_t whole = room < comb.length ? 0 : smaller((room - comb.length) / comb.stride + 1, comb.teeth);
    if (whole > 0)
        blocks_copy(packed, comb.length, first, comb.stride, comb.length, whole);
    int64_t rest = whole < comb.teeth ? larger(room - whole * comb.stride, 0) : 0;
    if (rest > 0)
        memcpy(packed + whole * comb.length, first + whole * comb.stride, rest);
    return whole * comb.length + rest;
}

void comb_scatter(struct comb comb, const struct excerpt *excerpt, const char *packed)
{
    char *first = excerpt->data + (comb.offset - excerpt->first);
    blocks_copy(first, comb.stride, packed, comb.length, comb.length, comb.teeth);
}
