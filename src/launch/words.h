/* words.h - a list of strings in one block, which can travel as it is. A zeroed one is empty. */
#pragma once

#include <stddef.h>

struct words {
    char *bytes; /* each word with its terminator */
    size_t length;
};

void words_append(struct words *words, const char *word);
struct words words_from_vector(char *const vector[]);
struct words words_copy(const struct words *words);
void words_clear(struct words *words);

/* The word after `word`, the first one after NULL, and NULL after the last. */
const char *words_next(const struct words *words, const char *word);
size_t words_count(const struct words *words);

/* Pointers into the block, followed by `spare` + 1 null pointers. The caller frees the array. */
char **words_vector(const struct words *words, size_t spare);

/* Removes the words that match one of these shell patterns. */
void words_drop_matching(struct words *words, const char *const patterns[], size_t count);

/* For words of the form NAME=VALUE. */
const char *words_get(const struct words *words, const char *name);
void words_set(struct words *words, const char *name, const char *value);
void words_unset(struct words *words, const char *name);
