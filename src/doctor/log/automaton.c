#include "doctor/log/automaton.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

/* A state is the index of its row in `moves`. A row has a column for blanks, one for each printable character
 * without the capitals, and one for the longest word that ends there. */
enum { BLANK_COLUMN = 0, WORD_COLUMN = 1 + ('~' - ' ') - 26, COLUMNS, ROOT = 0 };

/* Rows begin at even indexes, which frees a state's lowest bit to say that some word ends there. */
enum { ENDS_WORD = 1 };
_Static_assert(COLUMNS % 2 == 0, "a row's index must be even");

enum { LANES = 8 };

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
 * side, each as if it began the text. */
static void walk_lanes(const struct automaton *automaton, const char *text, size_t width,
                       uint32_t *restrict states)
{
    uint32_t current[LANES] = {ROOT};
    for (size_t i = 0; i < width; i++) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            current[lane] = step(automaton, current[lane], text[lane * width + i]);
            states[lane * width + i] = current[lane];
        }
    }
}

/* Walks a lane again from its true first state, until the two walks meet: within the length of a word. */
static uint32_t mend_lane(const struct automaton *automaton, uint32_t state, const char *text, size_t width,
                          uint32_t *states)
{
    for (size_t i = 0; i < width; i++) {
        state = step(automaton, state, text[i]);
        if (state == states[i])
            return states[width - 1];
        states[i] = state;
    }
    return state;
}

static uint32_t walk(const struct automaton *automaton, uint32_t state, const char *text, size_t length,
                     uint32_t *states)
{
    size_t width = length / LANES;
    walk_lanes(automaton, text, width, states);
    for (size_t lane = 0; lane < LANES; lane++)
        state = mend_lane(automaton, state, text + lane * width, width, states + lane * width);
    for (size_t i = LANES * width; i < length; i++) {
        state = step(automaton, state, text[i]);
        states[i] = state;
    }
    return state;
}

size_t automaton_search(const struct automaton *automaton, struct search *search, const char *text,
                        size_t length)
{
    uint32_t previous = search->state;
    search->state = walk(automaton, previous, text, length, search->states);

    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t state = search->states[i];
        if ((state & ENDS_WORD) && state != previous) /* a blank leaves the state as it is */
            search->sightings[count++] =
                (struct sighting){i + 1, automaton->moves[row_of(state) + WORD_COLUMN]};
        previous = state;
    }
    return count;
}
