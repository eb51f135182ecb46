/* phrases.h - a set of phrases, as the words of one automaton. */
#pragma once

#include "doctor/log/automaton.h"
#include "doctor/log/scan.h"

struct phrase {
    size_t key_letters;                   /* of its key, which is its longest piece */
    uint32_t companions[LOG_MOST_PIECES]; /* the other words; AUTOMATON_NO_WORD after the last */
    const struct phrase *next;            /* with the same key */
};

struct log_phrases {
    struct automaton *automaton;
    struct phrase *phrases;
    size_t count;
    size_t word_limit;            /* above every word's number */
    const struct phrase **by_key; /* by word */
};
