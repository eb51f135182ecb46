#include "base/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

enum { LONGEST_WORD = 64 };

void text_make_printable(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) /* UTF-8's form of the upper controls */
            memset(at, '?', 2);
        if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

struct size_text text_size(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = bytes > 0 ? log2_floor(bytes) / 10 : 0;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.4g %s", (double)bytes / (double)(1LL << (10 * unit)),
             units[unit]);
    return size;
}

/* Levenshtein's distance, without regard to letter case. */
static int edit_distance(const char *from, const char *to)
{
    int length = (int)strnlen(to, LONGEST_WORD);
    int row[LONGEST_WORD + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST_WORD && from[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (tolower((unsigned char)from[i]) != tolower((unsigned char)to[j - 1]));
            diagonal = row[j];
            row[j] = (int)smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
    int distance = edit_distance(suggestion->word, known);
    int tolerated = (int)larger(2, (int64_t)strlen(known) / 3);
    bool shares_something = distance < (int)larger((int64_t)strlen(suggestion->word), (int64_t)strlen(known));
    if (distance <= tolerated && shares_something && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
