/* automaton.h - finds many words at once in cleaned text, blind to letter case and white space.
 *
 * It is Aho and Corasick's automaton with every move tabulated, so a byte costs one look-up whatever the text
 * and however many words there are. Words are numbered from 1, and equal words share a number.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { AUTOMATON_NO_WORD = 0, AUTOMATON_MOST_LETTERS = 1 << 17 };

struct automaton;

/* The longest word that ends just before text[end]. */
struct sighting {
    uint32_t end;
    uint32_t word;
};

/* How many of a word's characters count. */
size_t automaton_letters(const char *word);

/* There is room for `most_words`. Add them, then finish, then search. */
struct automaton *automaton_new(size_t most_words);
void automaton_free(struct automaton *automaton);

/* The word's number, or AUTOMATON_NO_WORD if the words now pass AUTOMATON_MOST_LETTERS. */
uint32_t automaton_add(struct automaton *automaton, const char *word);
void automaton_finish(struct automaton *automaton);

/* By word: the longest other word that it ends with, or AUTOMATON_NO_WORD. */
const uint32_t *automaton_endings(const struct automaton *automaton);

/* Text of just this length is searched fastest. A power of two would make its parts collide in the cache. */
enum { AUTOMATON_MOST_TEXT = 12000 };

/* Zeroed at the start of a text, and carried from one part of it to the next. */
struct search {
    uint32_t state;
    uint32_t states[1 + AUTOMATON_MOST_TEXT]; /* before and after each character */
    struct sighting sightings[AUTOMATON_MOST_TEXT];
};

/* Fills `search->sightings` in order, and returns how many there are. A word that is one character repeated
 * is seen once in a longer run of it. */
size_t automaton_search(const struct automaton *automaton, struct search *search, const char *text,
                        size_t length);
