/* pattern.h - a message as a rule words it, compiled for PCRE2. share/rules/README.md has the syntax.
 *
 * Threads: one. A pattern keeps the captures of its last match.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "doctor/log/scan.h"

struct span {
    size_t start, end;
};

struct pattern;

struct error *pattern_new(const char *wording, struct pattern **made);
void pattern_free(struct pattern *pattern);

/* As the rule has it. */
const char *pattern_wording(const struct pattern *pattern);

/* Its plain pieces, or NULL if none is long enough to search a log for. */
const struct log_phrase *pattern_phrase(const struct pattern *pattern);

/* The first match in text[0..length) that starts between `starts.start` and `starts.end`, both included. */
bool pattern_find(struct pattern *pattern, const char *text, size_t length, struct span starts,
                  struct span *match);

/* Copies what the last match captured under `name`. False, with nothing written, if nothing that fits. */
bool pattern_capture(struct pattern *pattern, const char *name, char *value, size_t size);
