#include "doctor/log/phrases.h"

#include <stdlib.h>

#include "base/memory.h"

/* A shorter piece stands near everything: searching for it would cost much and rule out nothing. */
enum { LEAST_COMPANION_LETTERS = 3 };

static const char *longest_piece(const struct log_phrase *phrase)
{
    const char *longest = "";
    for (int i = 0; i < LOG_MOST_PIECES && phrase->pieces[i]; i++) {
        if (automaton_letters(phrase->pieces[i]) > automaton_letters(longest))
            longest = phrase->pieces[i];
    }
    return longest;
}

static struct error *too_many_letters(void)
{
    return error_new(MPI_ERR_ARG, "the patterns have more than %d characters to search for",
                     AUTOMATON_MOST_LETTERS);
}

static struct error *add_phrase(struct log_phrases *set, size_t index, const struct log_phrase *given)
{
    struct phrase *phrase = &set->phrases[index];
    const char *key = longest_piece(given);
    phrase->key_letters = automaton_letters(key);
    if (phrase->key_letters == 0)
        return error_new(MPI_ERR_ARG, "pattern %zu has no fixed text to search for", index + 1);

    uint32_t key_word = automaton_add(set->automaton, key);
    if (key_word == AUTOMATON_NO_WORD)
        return too_many_letters();
    phrase->next = set->by_key[key_word];
    set->by_key[key_word] = phrase;

    int count = 0;
    for (int i = 0; i < LOG_MOST_PIECES && given->pieces[i]; i++) {
        if (automaton_letters(given->pieces[i]) < LEAST_COMPANION_LETTERS)
            continue;
        uint32_t word = automaton_add(set->automaton, given->pieces[i]);
        if (word == AUTOMATON_NO_WORD)
            return too_many_letters();
        if (word != key_word)
            phrase->companions[count++] = word;
    }
    return NULL;
}

struct error *log_phrases_new(const struct log_phrase *phrases, size_t count, struct log_phrases **made)
{
    struct log_phrases *set = memory_zeroed(1, sizeof *set);
    set->count = count;
    set->word_limit = count * LOG_MOST_PIECES + 1;
    set->automaton = automaton_new(set->word_limit);
    set->phrases = memory_zeroed(count + 1, sizeof *set->phrases);
    set->by_key = memory_zeroed(set->word_limit, sizeof(struct phrase *));

    /* Backwards, so that the phrases of one key are listed, and told, in the caller's order. */
    for (size_t i = count; i-- > 0;) {
        struct error *error = add_phrase(set, i, &phrases[i]);
        if (error) {
            log_phrases_free(set);
            return error;
        }
    }
    automaton_finish(set->automaton);
    *made = set;
    return NULL;
}

void log_phrases_free(struct log_phrases *phrases)
{
    if (!phrases)
        return;
    automaton_free(phrases->automaton);
    free(phrases->phrases);
    free((void *)phrases->by_key);
    free(phrases);
}
