/* The long form of a fuzz target: libFuzzer's entry points. The seeds go to the folder that CORPUS names. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

static void save_seeds(const char *folder)
{
    for (int i = 0; i < fuzz_seed_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/seed-%d", folder, i);
        FILE *file = fopen(path, "we");
        REQUIRE(file);
        fwrite(fuzz_seeds[i].bytes, 1, fuzz_seeds[i].length, file);
        REQUIRE(fclose(file) == 0);
    }
}

int LLVMFuzzerInitialize(__attribute__((unused)) int *count, __attribute__((unused)) char ***arguments)
{
    const char *corpus = getenv("CORPUS");
    fuzz_setup();
    if (corpus)
        save_seeds(corpus);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_try(bytes, length);
    return 0;
}
