#include "doctor/log/automaton.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

/* A state is the index of its row in `moves`. A row has a column for blanks, one for each printable character
 * without the capitals, and one for the longest word that ends there. */
enum { BLANK_COLUMN = 0, WORD_COLUMN = 1 + ('~' - ' ') - 26, COLUMNS, ROOT = 0 };

/* Rows begin at even indexes, which frees a state's lowest bit to say that some word ends there. */
enum { ENDS_WORD = 1 };
_Static_assert(COLUMNS % 2 == 0, "a row's index must be even");

enum { LANES = 12, OVERLAP = 48, LANE_WIDTH = (AUTOMATON_MOST_TEXT - OVERLAP) / LANES, STRIDE = 16 };
_Static_assert(LANES *LANE_WIDTH + OVERLAP == AUTOMATON_MOST_TEXT, "the lanes must fill the text");
_Static_assert(AUTOMATON_MOST_TEXT % STRIDE == 0, "the strides must fill the text");

struct automaton {
    uint8_t columns[256];
    uint32_t *moves;
    uint32_t *endings;
    uint32_t state_count;
    uint32_t word_count;
};

static bool is_letter(int character)
{
    return character > ' ' && character <= '~';
}

size_t automaton_letters(const char *word)
{
    size_t count = 0;
    for (; *word; word++)
        count += is_letter(*word);
    return count;
}

struct automaton *automaton_new(size_t most_words)
{
    struct automaton *automaton = memory_zeroed(1, sizeof *automaton);
    /* Rows that are never used are never touched, and so take no memory. */
    automaton->moves = memory_zeroed(AUTOMATON_MOST_LETTERS + 1, COLUMNS * sizeof(uint32_t));
    automaton->endings = memory_zeroed(most_words + 1, sizeof(uint32_t));
    automaton->state_count = 1;

    uint8_t column = BLANK_COLUMN;
    for (int character = '!'; character <= '~'; character++) {
        bool has_capital = character >= 'a' && character <= 'z';
        automaton->columns[character] = has_capital ? automaton->columns[character - 'a' + 'A'] : ++column;
    }
    return automaton;
}

void automaton_free(struct automaton *automaton)
{
    free(automaton->moves);
    free(automaton->endings);
    free(automaton);
}

uint32_t automaton_add(struct automaton *automaton, const char *word)
{
    uint32_t *row = automaton->moves;
    for (; *word; word++) {
        if (!is_letter(*word))
            continue;
        uint32_t *move = &row[automaton->columns[(unsigned char)*word]];
        if (*move == ROOT) {
            if (automaton->state_count > AUTOMATON_MOST_LETTERS)
                return AUTOMATON_NO_WORD;
            *move = automaton->state_count++ * COLUMNS;
        }
        row = automaton->moves + *move;
    }
    if (row[WORD_COLUMN] == AUTOMATON_NO_WORD)
        row[WORD_COLUMN] = ++automaton->word_count;
    return row[WORD_COLUMN];
}

static uint32_t row_of(uint32_t state)
{
    return state & ~(uint32_t)ENDS_WORD;
}

/* A state, and the one for the longest ending of its text that also begins some word. */
struct visit {
    uint32_t state;
    uint32_t fallback;
};

/* Lets a state report the words that its text ends with. Returns it with its ENDS_WORD bit. */
static uint32_t inherit_word(struct automaton *automaton, uint32_t state, uint32_t fallback)
{
    uint32_t *word = &automaton->moves[state + WORD_COLUMN];
    uint32_t inherited = automaton->moves[row_of(fallback) + WORD_COLUMN];
    if (*word == AUTOMATON_NO_WORD)
        *word = inherited;
    else
        automaton->endings[*word] = inherited;
    return *word == AUTOMATON_NO_WORD ? state : state | ENDS_WORD;
}

/* Breadth first, so that a fallback's row is complete before it is copied from. */
void automaton_finish(struct automaton *automaton)
{
    struct visit *queue = memory_zeroed(automaton->state_count, sizeof *queue);
    size_t queued = 1;
    for (size_t next = 0; next < queued; next++) {
        struct visit visit = queue[next];
        uint32_t *row = automaton->moves + row_of(visit.state);
        const uint32_t *fallback_row = automaton->moves + row_of(visit.fallback);
        row[BLANK_COLUMN] = visit.state;
        for (int column = BLANK_COLUMN + 1; column < WORD_COLUMN; column++) {
            uint32_t fallback = visit.state == ROOT ? ROOT : fallback_row[column];
            if (row[column] == ROOT) {
                row[column] = fallback;
                continue;
            }
            row[column] = inherit_word(automaton, row[column], fallback);
            queue[queued++] = (struct visit){row[column], fallback};
        }
    }
    free(queue);
}

const uint32_t *automaton_endings(const struct automaton *automaton)
{
    return automaton->endings;
}

static inline uint32_t step(const struct automaton *automaton, uint32_t state, char character)
{
    return automaton->moves[row_of(state) + automaton->columns[(unsigned char)character]];
}

/* A step must wait for the load of the one before it. So the text is cut into lanes that are walked side by
 * side, all but the first from a guessed state. Each runs on over the start of the next, by which time that
 * one has nearly always found the true state. */
static void walk_lanes(const struct automaton *automaton, uint32_t state, const char *text,
                       uint32_t *restrict states)
{
    uint32_t current[LANES] = {state};
    for (size_t i = 0; i < LANE_WIDTH + OVERLAP; i++) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < LANES; lane++) {
            current[lane] = step(automaton, current[lane], text[lane * LANE_WIDTH + i]);
            states[lane * LANE_WIDTH + i] = current[lane];
        }
    }
}

/* Walks on from the true state before `start`, until that agrees with the lane's own walk. */
static void mend_lane(const struct automaton *automaton, const char *text, size_t start, uint32_t *states)
{
    for (size_t i = start; i < start + LANE_WIDTH; i++) {
        uint32_t state = step(automaton, states[i - 1], text[i]);
        if (state == states[i])
            return;
        states[i] = state;
    }
}

/* Records the state after each character. */
static void walk(const struct automaton *automaton, uint32_t state, const char *text, size_t length,
                 uint32_t *states)
{
    if (length == AUTOMATON_MOST_TEXT) {
        walk_lanes(automaton, state, text, states);
        for (size_t lane = 1; lane < LANES; lane++)
            mend_lane(automaton, text, lane * LANE_WIDTH + OVERLAP, states);
        return;
    }
    for (size_t i = 0; i < length; i++) {
        state = step(automaton, state, text[i]);
        states[i] = state;
    }
}

/* The loop's fixed length lets the compiler use vector instructions. */
static bool some_word_ends(const uint32_t *states)
{
    uint32_t bits = 0;
#pragma GCC unroll 4
    for (int i = 0; i < STRIDE; i++)
        bits |= states[i];
    return bits & ENDS_WORD;
}

size_t automaton_search(const struct automaton *automaton, struct search *search, const char *text,
                        size_t length)
{
    uint32_t *states = search->states;
    states[0] = search->state;
    walk(automaton, states[0], text, length, states + 1);
    search->state = states[length];

    size_t count = 0;
    for (size_t start = 0; start < length; start += STRIDE) {
        if (!some_word_ends(states + start + 1))
            continue;
        size_t last = smaller((int64_t)start + STRIDE, (int64_t)length);
        for (size_t end = start + 1; end <= last; end++) {
            /* Without a branch, which would be guessed wrong. A blank leaves the state as it is. */
            search->sightings[count].end = end;
            count += states[end] & ENDS_WORD & (states[end] != states[end - 1]);
        }
    }
    for (struct sighting *seen = search->sightings; seen < search->sightings + count; seen++)
        seen->word = automaton->moves[row_of(states[seen->end]) + WORD_COLUMN];
    return count;
}
