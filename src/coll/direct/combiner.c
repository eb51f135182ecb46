#include "coll/direct/combiner.h"

#include "coll/tree.h"

void combiner_copy_padded(struct datatype *type, char *to, const char *from, int64_t bytes)
{
    struct buffer source = {(void *)from, bytes / type->extent, type};
    buffer_copy(&(struct buffer){to, source.count, type}, &source, buffer_bytes(&source));
}

static void combine_subtree(kernel *combine, const char *const *operands, int count, int64_t at,
                            int64_t length, char *out, char *partials)
{
    int left_count = tree_left_size(count);
    const char *left = operands[0] + at;
    const char *right = operands[left_count] + at;
    if (left_count > 1) {
        combine_subtree(combine, operands, left_count, at, length, partials, partials);
        left = partials;
    }
    if (count - left_count > 1) {
        char *next = partials + STRIP_BYTES;
        combine_subtree(combine, operands + left_count, count - left_count, at, length, next, next);
        right = next;
    }
    combine(left, right, out, length);
}

void combiner_run_wide_strip(const struct combiner *combiner, int64_t bytes, int64_t at, int64_t length,
                             char *out)
{
    for (int i = 0; i < combiner->count; i++)
        if (i != combiner->own)
            strip_fetch_ahead(combiner->operands[i], bytes, at, length);
    combine_subtree(combiner->combine, combiner->operands, combiner->count, at, length, out,
                    combiner->partials);
}

void combiner_run(const struct combiner *combiner, int64_t bytes, char *out)
{
    for (int64_t at = 0; at < bytes; at += combiner->strip_bytes)
        combiner_run_strip(combiner, bytes, at, out + at);
}
