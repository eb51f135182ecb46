/* text.h - words for people. */
#pragma once

#include <stdint.h>

/* Replaces control characters with '?', so that a user's text cannot steer a terminal. */
void text_make_printable(char *text);

struct size_text {
    char text[24];
};

/* "512 B", "64 MiB", "1.5 GiB". Use as text_size(bytes).text within one expression. */
struct size_text text_size(int64_t bytes);

/* Finds what a misspelt word was meant to be: offer each known word, then read `best`. */
struct suggestion {
    const char *word;
    const char *best; /* NULL until a near word is offered */
    int distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *known);
