#include "doctor/log/window.h"

#include <string.h>

struct error *log_window_open(struct log_window *window, const char *path)
{
    window->start = 0;
    window->end = 0;
    window->is_last = false;
    window->counted = 0;
    window->line_breaks = 0;
    log_cleaner_init(&window->cleaner);
    return log_source_open(&window->source, path);
}

void log_window_close(struct log_window *window)
{
    log_source_close(&window->source);
}

const char *log_window_at(const struct log_window *window, uint64_t offset)
{
    return window->text + (offset - window->start);
}

/* In strides of a fixed length, which the compiler turns into vector instructions. */
static uint64_t count_line_breaks(const char *text, size_t length)
{
    enum { STRIDE = 128 };
    uint64_t count = 0;
    for (; length >= STRIDE; text += STRIDE, length -= STRIDE) {
        uint8_t in_stride = 0;
        for (int i = 0; i < STRIDE; i++)
            in_stride += text[i] == '\n';
        count += in_stride;
    }
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

uint64_t log_window_line(struct log_window *window, uint64_t offset)
{
    if (offset >= window->counted)
        window->line_breaks +=
            count_line_breaks(log_window_at(window, window->counted), offset - window->counted);
    else
        window->line_breaks -= count_line_breaks(log_window_at(window, offset), window->counted - offset);
    window->counted = offset;
    return window->line_breaks + 1;
}

/* The offset `distance` before another, or else the window's start. */
static uint64_t back_from(const struct log_window *window, uint64_t offset, uint64_t distance)
{
    return offset - window->start > distance ? offset - distance : window->start;
}

struct error *log_window_advance(struct log_window *window, uint64_t searched)
{
    uint64_t start = back_from(window, searched, LOG_WINDOW_HISTORY);
    log_window_line(window, searched);
    memmove(window->text, log_window_at(window, start), window->end - start);
    window->start = start;

    struct log_source *source = &window->source;
    char *fresh = window->text + (searched - start);
    while (!window->is_last && window->end - start + LOG_BLOCK <= LOG_WINDOW_ROOM) {
        struct error *error = log_source_read(source);
        if (error)
            return error;
        window->is_last = source->length == 0;
        window->end = searched + log_clean(&window->cleaner, source->block, source->length, fresh,
                                           window->end - searched);
    }
    return NULL;
}

void log_window_describe(struct log_window *window, uint64_t end, size_t letters, struct log_hit *hit)
{
    uint64_t earliest = back_from(window, end, LOG_CONTEXT);
    uint64_t start = end;
    while (letters > 0 && start > earliest) {
        start--;
        letters -= *log_window_at(window, start) > ' ';
    }
    uint64_t first = back_from(window, start, LOG_CONTEXT);
    uint64_t last = window->end - end > LOG_CONTEXT ? end + LOG_CONTEXT : window->end;

    hit->text = log_window_at(window, first);
    hit->length = last - first;
    hit->start = start - first;
    hit->end = end - first;
    hit->offset = start;
    hit->line = log_window_line(window, start);
}
