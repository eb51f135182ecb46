/* scan.h - finds where phrases stand in a log of any size, in one pass and in bounded memory.
 *
 * Text:   a log, gzipped or not, is first cleaned to printable ASCII, ' ' and '\n'. Terminal codes, NULs and
 *         other bytes go; a tab, a lone CR or a no-break space becomes ' '; blanks at a line's end go. Every
 *         '\n' stays, but a log may have none, and a wrapped one has them in mid-word.
 * Phrase: the fixed pieces of a pattern. A piece is found whatever its letter case, and whatever white space
 *         has been put into it or taken out. A hit is a place where the longest piece stands with all the
 *         others, in any order, within LOG_NEAR bytes. It is a candidate: the caller's own pattern decides.
 * Floods: the caller needs no defence of its own. It hears of each phrase's first LOG_FIRST_HITS hits, of all
 *         those in the last LOG_TAIL bytes, and of a sample in between that thins out: about 1,700 in the
 *         first GiB for all phrases together. One phrase's flood never hides another phrase, so give every
 *         piece of a pattern, and give each alternative a phrase of its own.
 * Threads: a set of phrases may serve any number of scans.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum {
    LOG_MOST_PIECES = 8,
    LOG_NEAR = 2048,
    LOG_CONTEXT = 4096, /* of text on either side of a hit */
    LOG_FIRST_HITS = 512,
    LOG_TAIL = 32768,
};

struct log_phrase {
    const char *pieces[LOG_MOST_PIECES]; /* NULL after the last */
};

struct log_hit {
    size_t phrase;    /* its index */
    const char *text; /* cleaned, not terminated, and valid during the call only */
    size_t length;
    size_t start; /* the phrase's longest piece (the first, among equals) is text[start..end) */
    size_t end;
    uint64_t line;   /* of text[start], from 1 */
    uint64_t offset; /* of text[start] in the cleaned log; equal to `start` if `text` begins the log */
};

struct log_summary {
    uint64_t bytes; /* of cleaned text */
    uint64_t lines;
    uint32_t checksum; /* of its start: with `bytes`, it tells whether two files hold the same log */
    char damage[128];  /* why an archive could be read only in part, or empty */
};

struct log_phrases;

/* Keeps no pointer into `phrases`. Refuses a phrase with nothing to search for. */
struct error *log_phrases_new(const struct log_phrase *phrases, size_t count, struct log_phrases **made);
void log_phrases_free(struct log_phrases *phrases);

typedef void log_listener(const struct log_hit *hit, void *context);

/* Reads the file, or standard input if `path` is "-", and tells `listener` of hits in the order of their
 * ends. An error means that the file could not be read. A damaged archive is no error: see `summary->damage`.
 */
struct error *log_scan(const char *path, const struct log_phrases *phrases, log_listener *listener,
                       void *context, struct log_summary *summary);
