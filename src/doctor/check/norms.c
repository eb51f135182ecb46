#include "doctor/check/norms.h"

#include <stdlib.h>

#include "base/memory.h"

enum { FEWEST_FOR_A_NORM = 3 };

struct sample {
    int64_t key, value;
    int node;
};

static int compare_samples(const void *first, const void *second)
{
    const struct sample *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static struct norm norm_of(const struct sample sorted[], int count)
{
    int64_t median = sorted[count / 2].value;
    int reaching = 0;
    for (int i = 0; i < count; i++)
        reaching += sorted[i].value >= median - median / 10;
    return (struct norm){median, count >= FEWEST_FOR_A_NORM && 2 * reaching > count};
}

struct norm *norms_find(const struct exam exams[], int count, size_t offset, likeness *key_of)
{
    struct sample *samples = memory_zeroed(count, sizeof *samples);
    int sample_count = 0;
    for (int node = 0; node < count; node++) {
        struct sample sample = {key_of(&exams[node]), exam_value(&exams[node], offset), node};
        if (exams[node].stage >= EXAM_MEASURED && sample.key >= 0 && sample.value > 0)
            samples[sample_count++] = sample;
    }
    qsort(samples, sample_count, sizeof *samples, compare_samples);

    struct norm *norms = memory_zeroed(count, sizeof *norms);
    for (int first = 0, end = 0; first < sample_count; first = end) {
        while (end < sample_count && samples[end].key == samples[first].key)
            end++;
        struct norm norm = norm_of(samples + first, end - first);
        for (int i = first; i < end; i++)
            norms[samples[i].node] = norm;
    }
    free(samples);
    return norms;
}
