#include "launch/words.h"

#include <argz.h>
#include <envz.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

static void require(error_t outcome)
{
    if (outcome != 0)
        error_die(error_os(MPI_ERR_NO_MEM, outcome, "cannot store arguments and environment"));
}

void words_append(struct words *words, const char *word)
{
    require(argz_add(&words->bytes, &words->length, word));
}

struct words words_from_vector(char *const vector[])
{
    struct words words = {0};
    require(argz_create(vector, &words.bytes, &words.length));
    return words;
}

struct words words_copy(const struct words *words)
{
    struct words copy = {0};
    require(argz_append(&copy.bytes, &copy.length, words->bytes, words->length));
    return copy;
}

void words_clear(struct words *words)
{
    free(words->bytes);
    *words = (struct words){0};
}

const char *words_next(const struct words *words, const char *word)
{
    return argz_next(words->bytes, words->length, word);
}

size_t words_count(const struct words *words)
{
    return argz_count(words->bytes, words->length);
}

char **words_vector(const struct words *words, size_t spare)
{
    char **vector = memory_zeroed(words_count(words) + spare + 1, sizeof *vector);
    argz_extract(words->bytes, words->length, vector);
    return vector;
}

const char *words_get(const struct words *words, const char *name)
{
    return envz_get(words->bytes, words->length, name);
}

void words_set(struct words *words, const char *name, const char *value)
{
    require(envz_add(&words->bytes, &words->length, name, value));
}

void words_unset(struct words *words, const char *name)
{
    envz_remove(&words->bytes, &words->length, name);
}

static bool matches_any(const char *word, const char *const patterns[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(patterns[i], word, 0) == 0)
            return true;
    }
    return false;
}

void words_drop_matching(struct words *words, const char *const patterns[], size_t count)
{
    struct words kept = {0};
    for (const char *word = words_next(words, NULL); word; word = words_next(words, word)) {
        if (!matches_any(word, patterns, count))
            words_append(&kept, word);
    }
    words_clear(words);
    *words = kept;
}
