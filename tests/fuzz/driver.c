/* The quick form of a fuzz target: its cases, and then mutations of them, which SEED decides. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "fuzz/fuzz.h"
#include "support/random.h"

enum { MOST_MUTATIONS = 4, LONGEST_PIECE = 64, ROOM = FUZZ_LONGEST_SEED + MOST_MUTATIONS * LONGEST_PIECE };

static struct {
    char bytes[ROOM];
    int length;
} mutant;

static struct input any_seed(struct random *random)
{
    return fuzz_seeds[random_below(random, fuzz_seed_count)];
}

/* Puts `added` bytes in the place of as many as `removed`. */
static void replace(int at, int removed, const void *bytes, int added)
{
    int end = (int)smaller(at + removed, mutant.length);
    memmove(mutant.bytes + at + added, mutant.bytes + end, mutant.length - end);
    memcpy(mutant.bytes + at, bytes, added);
    mutant.length += added - (end - at);
}

static void splice(struct random *random, int at)
{
    struct input donor = any_seed(random);
    int start = random_between(random, 0, (int)donor.length);
    int length = (int)smaller(random_below(random, LONGEST_PIECE), (int)donor.length - start);
    replace(at, 0, donor.bytes + start, length);
}

static void mutate(struct random *random)
{
    static const int32_t edges[] = {0, 1, -1, 255, 1 << 20, INT32_MAX, INT32_MIN};
    static const char *const numbers[] = {"0", "-1", "2147483647", "-2147483648", "99999999999999999999"};
    int at = random_between(random, 0, mutant.length);
    const char *number = numbers[random_below(random, COUNT_OF(numbers))];
    switch (random_below(random, 5)) {
    case 0:
        replace(at, 1, &(char){(char)random_next(random)}, 1);
        break;
    case 1:
        replace(at, sizeof *edges, &edges[random_below(random, COUNT_OF(edges))], sizeof *edges);
        break;
    case 2:
        replace(at, 1, number, (int)strlen(number));
        break;
    case 3:
        replace(at, random_below(random, LONGEST_PIECE), "", 0);
        break;
    default:
        splice(random, at);
    }
}

int main(void)
{
    printf("seed %" PRIu64 "\n", test_seed());
    fflush(stdout);
    fuzz_setup();
    struct random random = {test_seed()};
    int accepted = 0;
    for (int run = 0; run < fuzz_quick_runs; run++) {
        struct input seed = any_seed(&random);
        mutant.length = 0;
        replace(0, 0, seed.bytes, (int)seed.length);
        for (int left = random_between(&random, 1, MOST_MUTATIONS); left > 0; left--)
            mutate(&random);
        accepted += fuzz_try(mutant.bytes, mutant.length);
    }
    printf("%d seeds, %d mutants, %d of them accepted\n", fuzz_seed_count, fuzz_quick_runs, accepted);
    return 0;
}
