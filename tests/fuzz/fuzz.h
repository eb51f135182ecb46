/* fuzz.h - what a fuzz target defines, and what it may use. driver.c or libfuzzer.c runs it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* A terminator follows the bytes, which the target may change. */
struct input {
    char *bytes;
    size_t length;
};

/* Each target defines these three. */

/* How many mutated inputs the quick form tries. */
extern const int fuzz_quick_runs;

/* Called once. It states the target's cases. */
void fuzz_setup(void);

/* Parses one input, and aborts if a property does not hold. Returns the parser's refusal, or NULL. */
struct error *fuzz_one(struct input input);

/* A case is run at once, and is a seed for mutation unless it is long. It must be refused with a message that
 * holds `refusal`, or be accepted if that is NULL. */
void fuzz_case(const void *bytes, size_t length, const char *refusal);
void fuzz_text_case(const char *text, const char *refusal);

/* `head`, then `unit` so many times, then `tail`. */
void fuzz_flood_case(const char *head, const char *unit, size_t times, const char *tail, const char *refusal);

#define REQUIRE(condition) fuzz_require(condition, #condition, __FILE__, __LINE__)
_Noreturn void fuzz_fail(const char *what, const char *file, int line);

static inline void fuzz_require(bool holds, const char *what, const char *file, int line)
{
    if (!holds)
        fuzz_fail(what, file, line);
}

/* Takes off the first byte, by which a target of several parsers chooses one. 0 if there is none. */
char fuzz_take_choice(struct input *input);

/* The path of a file in memory that has these bytes until the next call. */
const char *fuzz_file(const void *bytes, size_t length);

/* Returns one end of a socket pair, from which the input and then the end of the stream can be read. Neither
 * end blocks. */
int fuzz_socket(struct input input, int *other_end);

/* Whether it is UTF-8 with no control character but '\n'. */
bool fuzz_is_harmless(const char *text);

/* For the two drivers. */

enum { FUZZ_MOST_SEEDS = 128, FUZZ_LONGEST_SEED = 32768 };

extern struct input fuzz_seeds[FUZZ_MOST_SEEDS];
extern int fuzz_seed_count;

/* Gives fuzz_one() a copy. Returns whether it was accepted. */
bool fuzz_try(const void *bytes, size_t length);
