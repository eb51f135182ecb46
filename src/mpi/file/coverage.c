#include "mpi/file/coverage.h"

#include <string.h>

#include "base/numbers.h"

enum { WORD_BITS = 64 };

int64_t coverage_bytes_for(int64_t length)
{
    return round_up(length, WORD_BITS) / WORD_BITS * (int64_t)sizeof(uint64_t);
}

void coverage_reset(struct coverage *coverage, int64_t first, int64_t end)
{
    coverage->first = first;
    coverage->end = end;
    memset(coverage->words, 0, coverage_bytes_for(end - first));
}

static inline void set_bits(uint64_t *words, uint64_t first, uint64_t last)
{
    uint64_t first_word = first / WORD_BITS;
    uint64_t last_word = last / WORD_BITS;
    uint64_t from_first = UINT64_MAX << first % WORD_BITS;
    uint64_t up_to_last = UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
    if (first_word == last_word) {
        words[first_word] |= from_first & up_to_last;
        return;
    }
    words[first_word] |= from_first;
    memset(&words[first_word + 1], 0xff, (last_word - first_word - 1) * sizeof *words);
    words[last_word] |= up_to_last;
}

void coverage_add(struct coverage *coverage, struct comb comb)
{
    uint64_t *words = coverage->words;
    for (comb.offset -= coverage->first; comb.teeth > 0; comb_drop_teeth(&comb, 1))
        set_bits(words, comb.offset, comb.offset + comb.length - 1);
}

int64_t coverage_find(const struct coverage *coverage, int64_t byte, bool is_covered)
{
    int64_t length = coverage->end - coverage->first;
    for (int64_t bit = byte - coverage->first; bit < length; bit = round_up(bit + 1, WORD_BITS)) {
        uint64_t word = coverage->words[bit / WORD_BITS];
        uint64_t found = (is_covered ? word : ~word) >> bit % WORD_BITS;
        if (found)
            return smaller(coverage->first + bit + __builtin_ctzll(found), coverage->end);
    }
    return coverage->end;
}
