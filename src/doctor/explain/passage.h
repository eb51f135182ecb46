/* passage.h - the text around a match: its line, what qualifies the match, and what excuses it.
 *
 * Where a log has lost its line breaks, the "line" is a stretch of text on either side of the match.
 * Owns: nothing. It points into the text of a hit.
 */
#pragma once

#include "doctor/explain/rules.h"

struct passage {
    const char *text;
    size_t length;
    struct span match, line;
    bool is_unbroken; /* the line's ends are a guess */
};

struct passage passage_around(const char *text, size_t length, struct span match);

/* Whether the rule's pattern matches at the hit. Its captures are then those of this match. */
bool passage_at_hit(const struct rule *rule, const struct log_hit *hit, struct passage *passage);

/* Checks the rule's conditions, but for those about the whole log. Adds the text that they need to `weight`.
 */
bool passage_qualifies(const struct passage *passage, const struct rule *rule, size_t *weight);

/* The last qualified match of another rule that touches `target`. Its captures are then that match's. */
bool passage_find_touching(const struct passage *passage, const struct rule *rule, struct span target,
                           struct span *match);

/* The same for one that starts inside the passage's own match. */
bool passage_find_inside(const struct passage *passage, const struct rule *rule, struct span *match);

/* Whether a harmless message accounts for the match. A guessed line is cut to start after any other. */
bool passage_is_excused(struct passage *passage, const struct rules *rules);

/* The line, shortened around the match if it is long. The caller frees it. */
char *passage_quote(const struct passage *passage);

/* The same for only the first line of a match that has several. */
char *passage_quote_first(const struct passage *passage);

/* The same for the last line with a letter before it, or NULL. */
char *passage_quote_previous(const struct passage *passage);
