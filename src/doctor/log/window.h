/* window.h - the part of a cleaned log that is in memory. Offsets count from the start of the cleaned log. */
#pragma once

#include "doctor/log/clean.h"
#include "doctor/log/scan.h"
#include "doctor/log/source.h"

enum {
    /* Behind the search: a hit that waits for its companions, its own length, and the text before it. */
    LOG_WINDOW_HISTORY = LOG_NEAR + 2 * LOG_CONTEXT,
    LOG_WINDOW_ROOM = LOG_WINDOW_HISTORY + LOG_TAIL + 3 * LOG_BLOCK,
};

struct log_window {
    struct log_source source;
    struct log_cleaner cleaner;
    uint64_t start; /* the offset of text[0] */
    uint64_t end;
    bool is_last;         /* `end` is the log's */
    uint64_t counted;     /* the offset up to which... */
    uint64_t line_breaks; /* ...there are this many */
    char text[LOG_WINDOW_ROOM];
};

/* The window starts empty. */
struct error *log_window_open(struct log_window *window, const char *path);
void log_window_close(struct log_window *window);

/* Forgets what lies more than LOG_WINDOW_HISTORY before `searched`, and reads on. Text from `searched` on may
 * still change. Afterwards the window is the last, or reaches more than LOG_TAIL past `searched`. */
struct error *log_window_advance(struct log_window *window, uint64_t searched);

const char *log_window_at(const struct log_window *window, uint64_t offset);

/* The number of the line that holds `offset`. It costs the distance from the offset last asked about. */
uint64_t log_window_line(struct log_window *window, uint64_t offset);

/* Fills in a hit's text and place, from where its `letters` characters other than white space end. */
void log_window_describe(struct log_window *window, uint64_t end, size_t letters, struct log_hit *hit);
