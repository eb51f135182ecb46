#include "doctor/log/scan.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "doctor/log/phrases.h"
#include "doctor/log/window.h"

/* The phrases that flood share one hit in this much text, or in this fraction of the text so far if that is
 * more. A hit costs the listener as much as searching many KiB does, and a long flood seldom has news. */
enum { LEAST_SAMPLE_SPACING = 16 * KIB, SAMPLE_SPACING_DIVISOR = 256 };

/* At most one key ends at each byte, and none waits for more than LOG_NEAR bytes. */
enum { MOST_WAITING = 2 * LOG_NEAR };

/* Logs of one length that agree this far are the same log, and summing more would only slow the search. */
enum { CHECKSUM_REACH = 16 * MIB };

struct tally {
    uint64_t hits;
    uint64_t quiet_until; /* an offset */
};

/* While no new word comes near, a key's phrases that lacked a companion still do. If all its others are
 * quiet, the key need not be looked at. */
struct lull {
    uint64_t until;    /* an offset */
    uint64_t arrivals; /* the scan's, when the lull began */
};

/* A key that waits until its companions on either side are known. */
struct candidate {
    uint64_t end;
    uint32_t word; /* the longest that ends there */
};

struct scan {
    const struct log_phrases *set;
    const uint32_t *endings;
    log_listener *listener;
    void *context;
    uint64_t searched;
    uint64_t *near_until;  /* by word: LOG_NEAR past its latest end, or 0 */
    struct tally *tallies; /* by phrase */
    uint64_t flooding;     /* how many phrases have had their first hits */
    struct lull *lulls;    /* by a candidate's word */
    uint64_t arrivals;     /* how often a word was seen that had not been near */
    size_t oldest;         /* in `waiting`, modulo its size */
    size_t newest;
    struct candidate waiting[MOST_WAITING];
    struct search search;
    struct log_window window;
};

static bool has_companions(const struct scan *scan, const struct phrase *phrase, uint64_t end)
{
    for (const uint32_t *word = phrase->companions; *word != AUTOMATON_NO_WORD; word++) {
        if (scan->near_until[*word] < end)
            return false;
    }
    return true;
}

static bool is_in_tail(const struct scan *scan, uint64_t end)
{
    return scan->window.is_last && scan->window.end - end <= LOG_TAIL;
}

/* Counts a hit, and says whether the listener is to hear of it. */
static bool count_hit(struct scan *scan, struct tally *tally, uint64_t end)
{
    tally->hits++;
    if (tally->hits <= LOG_FIRST_HITS)
        return true;
    if (end < tally->quiet_until)
        return is_in_tail(scan, end);
    if (tally->quiet_until == 0)
        scan->flooding++;
    uint64_t spacing = larger(LEAST_SAMPLE_SPACING, (int64_t)(end / SAMPLE_SPACING_DIVISOR));
    tally->quiet_until = end + scan->flooding * spacing;
    return true;
}

static void tell(struct scan *scan, size_t index, uint64_t end)
{
    struct log_hit hit = {.phrase = index};
    log_window_describe(&scan->window, end, scan->set->phrases[index].key_letters, &hit);
    scan->listener(&hit, scan->context);
}

static void settle(struct scan *scan, struct candidate candidate)
{
    struct lull lull = {UINT64_MAX, scan->arrivals};
    for (uint32_t word = candidate.word; word != AUTOMATON_NO_WORD; word = scan->endings[word]) {
        for (const struct phrase *phrase = scan->set->by_key[word]; phrase; phrase = phrase->next) {
            size_t index = phrase - scan->set->phrases;
            if (!has_companions(scan, phrase, candidate.end))
                continue;
            struct tally *tally = &scan->tallies[index];
            if (count_hit(scan, tally, candidate.end))
                tell(scan, index, candidate.end);
            if (tally->quiet_until < lull.until)
                lull.until = tally->quiet_until;
        }
    }
    scan->lulls[candidate.word] = lull;
}

static bool is_in_lull(const struct scan *scan, struct candidate candidate)
{
    const struct lull *lull = &scan->lulls[candidate.word];
    return lull->arrivals == scan->arrivals && candidate.end < lull->until &&
           !is_in_tail(scan, candidate.end);
}

/* Settles the candidates that no word ending at `offset` or later is near to. */
static inline void settle_before(struct scan *scan, uint64_t offset)
{
    for (; scan->oldest != scan->newest; scan->oldest++) {
        struct candidate candidate = scan->waiting[scan->oldest % MOST_WAITING];
        if (candidate.end + LOG_NEAR >= offset)
            return;
        if (!is_in_lull(scan, candidate))
            settle(scan, candidate);
    }
}

static void note_words(struct scan *scan, uint32_t longest, uint64_t end)
{
    bool has_key = false;
    for (uint32_t word = longest; word != AUTOMATON_NO_WORD; word = scan->endings[word]) {
        scan->arrivals += scan->near_until[word] < end;
        scan->near_until[word] = end + LOG_NEAR;
        has_key |= scan->set->by_key[word] != NULL;
    }
    if (has_key)
        scan->waiting[scan->newest++ % MOST_WAITING] = (struct candidate){end, longest};
}

static void search_to(struct scan *scan, uint64_t limit, uint32_t *checksum)
{
    while (scan->searched < limit) {
        const char *text = log_window_at(&scan->window, scan->searched);
        size_t length = smaller(AUTOMATON_MOST_TEXT, (int64_t)(limit - scan->searched));
        size_t count = automaton_search(scan->set->automaton, &scan->search, text, length);
        for (size_t i = 0; i < count; i++) {
            struct sighting sighting = scan->search.sightings[i];
            settle_before(scan, scan->searched + sighting.end);
            note_words(scan, sighting.word, scan->searched + sighting.end);
        }
        if (scan->searched < CHECKSUM_REACH)
            *checksum = crc32_z(*checksum, (const unsigned char *)text, length);
        scan->searched += length;
    }
    settle_before(scan, limit);
}

static struct error *search_all(struct scan *scan, struct log_summary *summary)
{
    struct log_window *window = &scan->window;
    while (!window->is_last) {
        struct error *error = log_window_advance(window, scan->searched);
        if (error)
            return error;
        /* Any text may turn out to be the tail, until more has been read. */
        uint64_t before_tail = window->end - LOG_TAIL;
        uint64_t whole_parts = before_tail - before_tail % AUTOMATON_MOST_TEXT;
        search_to(scan, window->is_last ? window->end : whole_parts, &summary->checksum);
    }
    settle_before(scan, UINT64_MAX);

    summary->bytes = window->end;
    summary->lines = window->end > 0 ? log_window_line(window, window->end - 1) : 0;
    if (window->source.damage)
        snprintf(summary->damage, sizeof summary->damage, "%s", window->source.damage);
    return NULL;
}

struct error *log_scan(const char *path, const struct log_phrases *phrases, log_listener *listener,
                       void *context, struct log_summary *summary)
{
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->set = phrases;
    scan->endings = automaton_endings(phrases->automaton);
    scan->listener = listener;
    scan->context = context;
    scan->near_until = memory_zeroed(phrases->word_limit, sizeof *scan->near_until);
    scan->lulls = memory_zeroed(phrases->word_limit, sizeof *scan->lulls);
    scan->tallies = memory_zeroed(phrases->count + 1, sizeof *scan->tallies);
    *summary = (struct log_summary){0};

    struct error *error = log_window_open(&scan->window, path);
    if (!error) {
        error = search_all(scan, summary);
        log_window_close(&scan->window);
    }
    free(scan->near_until);
    free(scan->lulls);
    free(scan->tallies);
    free(scan);
    return error;
}
