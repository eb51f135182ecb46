#include "launch/launcher/merge.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/wrap.h"
#include "launch/failure.h"
#include "launch/launcher/writer.h"
#include "launch/loop.h"

enum { PATIENCE_MILLISECONDS = 1000, MOST_WAITING = OUTPUT_WINDOW / 2 };

struct piece {
    struct list link;
    struct piece_header header;
    struct evbuffer *bytes;
    int64_t cost, deadline;
};

/* A file or terminal that output goes to. Standard output and standard error often share one. */
struct screen {
    bool is_mid_line;
    struct piece_header last; /* of the piece shown last */
    struct list waiting;
    int64_t waiting_cost;
    struct event *timer;
};

static struct screen screens[2];
static struct screen *screen_of[STDERR_FILENO + 1];
static enum label_style label_style;
static int label_width;
static int spawned_as;
static char job_label[16];          /* "2." in a spawned job */
static uint32_t (*piece_counts)[2]; /* by rank and stream */

static void add_label(struct evbuffer *text, const struct piece_header *header)
{
    if (label_style == LABEL_SLURM)
        evbuffer_add_printf(text, "%s%*d: ", job_label, label_width, header->rank);
    else if (label_style == LABEL_MPICH)
        evbuffer_add_printf(text, "[%s%d] ", job_label, header->rank);
    else
        evbuffer_add_printf(text, "[%d,%d]<%s>:", 1 + spawned_as, header->rank,
                            header->stream == STDOUT_FILENO ? "stdout" : "stderr");
}

static void add_labelled_lines(struct evbuffer *text, struct piece *piece, bool is_mid_line)
{
    while (evbuffer_get_length(piece->bytes) > 0) {
        if (!is_mid_line)
            add_label(text, &piece->header);
        is_mid_line = false;
        ssize_t newline = evbuffer_search_eol(piece->bytes, NULL, NULL, EVBUFFER_EOL_LF).pos;
        evbuffer_remove_buffer(piece->bytes, text, newline < 0 ? SIZE_MAX : (size_t)newline + 1);
    }
}

static bool ends_line(struct evbuffer *bytes)
{
    struct evbuffer_ptr end;
    char last = '\0';
    evbuffer_ptr_set(bytes, &end, evbuffer_get_length(bytes) - 1, EVBUFFER_PTR_SET);
    evbuffer_copyout_from(bytes, &end, &last, 1);
    return last == '\n';
}

static void show(struct screen *screen, struct piece *piece)
{
    struct evbuffer *text = evbuffer_new();
    if (evbuffer_get_length(piece->bytes) > 0) {
        bool continues_line = screen->is_mid_line && screen->last.rank == piece->header.rank;
        if (screen->is_mid_line && !continues_line)
            evbuffer_add(text, "\n", 1);
        screen->is_mid_line = !ends_line(piece->bytes);
        screen->last = piece->header;
        if (label_style == LABEL_NONE || piece->header.rank == NO_RANK)
            evbuffer_add_buffer(text, piece->bytes);
        else
            add_labelled_lines(text, piece, continues_line);
    } else if (screen->last.rank == piece->header.rank && screen->last.stream == piece->header.stream) {
        screen->last = piece->header; /* its line will get no end */
    }
    writer_put(piece->header.stream, text, piece->cost);
    list_remove(&piece->link);
    screen->waiting_cost -= piece->cost;
    evbuffer_free(piece->bytes);
    free(piece);
}

static struct piece *oldest_waiting(const struct screen *screen)
{
    return list_is_empty(&screen->waiting) ? NULL : CONTAINER_OF(screen->waiting.next, struct piece, link);
}

/* The oldest piece that would tear no line, or else the oldest if it can wait no longer. */
static struct piece *next_to_show(const struct screen *screen, int64_t now)
{
    struct piece *oldest = oldest_waiting(screen);
    if (!oldest || !screen->is_mid_line || screen->last.is_last)
        return oldest;
    for (struct list *link = screen->waiting.next; link != &screen->waiting; link = link->next) {
        struct piece *piece = CONTAINER_OF(link, struct piece, link);
        if (piece->header.rank == screen->last.rank)
            return piece;
    }
    return now >= oldest->deadline || screen->waiting_cost > MOST_WAITING ? oldest : NULL;
}

static void show_ready(struct screen *screen, int64_t now)
{
    for (struct piece *piece = next_to_show(screen, now); piece; piece = next_to_show(screen, now))
        show(screen, piece);
    const struct piece *oldest = oldest_waiting(screen);
    if (oldest)
        loop_after(screen->timer, oldest->deadline - now);
}

static void on_deadline(int fd, short what, void *screen)
{
    show_ready(screen, clock_now());
}

static bool share_a_file(int fd, int other_fd)
{
    struct stat file;
    struct stat other;
    return fstat(fd, &file) == 0 && fstat(other_fd, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

void merge_open(enum label_style style, int job_size, int spawn_number)
{
    spawned_as = spawn_number;
    if (spawn_number != 0)
        snprintf(job_label, sizeof job_label, "%d.", spawn_number);
    label_style = style;
    piece_counts = memory_zeroed(job_size, sizeof *piece_counts);
    label_width = spawn_number != 0 ? 0 : snprintf(NULL, 0, "%d", job_size - 1);
    for (size_t i = 0; i < COUNT_OF(screens); i++) {
        list_init(&screens[i].waiting);
        screens[i].timer = loop_timer(on_deadline, &screens[i]);
    }
    screen_of[STDOUT_FILENO] = &screens[0];
    screen_of[STDERR_FILENO] = share_a_file(STDOUT_FILENO, STDERR_FILENO) ? &screens[0] : &screens[1];
}

bool merge_admit(const struct piece_header *header)
{
    uint32_t *count = &piece_counts[header->rank][header->stream == STDERR_FILENO];
    bool is_next = header->number == WRAP_START + *count;
    *count += is_next;
    return is_next;
}

void merge_add(const struct piece_header *header, struct evbuffer *bytes)
{
    int64_t now = clock_now();
    struct piece *piece = memory_alloc(sizeof *piece);
    *piece = (struct piece){.header = *header,
                            .bytes = evbuffer_new(),
                            .cost = piece_cost((int64_t)evbuffer_get_length(bytes)),
                            .deadline = now + PATIENCE_MILLISECONDS * MILLISECOND};
    evbuffer_add_buffer(piece->bytes, bytes);
    struct screen *screen = screen_of[header->stream];
    list_append(&screen->waiting, &piece->link);
    screen->waiting_cost += piece->cost;
    show_ready(screen, now);
}

void merge_add_notice(struct error notice)
{
    text_make_printable(notice.message);
    text_make_printable(notice.cure);
    struct evbuffer *text = evbuffer_new();
    evbuffer_add_printf(text, "keel: ");
    if (spawned_as != 0)
        evbuffer_add_printf(text, "spawned job %d: ", spawned_as);
    evbuffer_add_printf(text, "%s", notice.message);
    if (notice.cause[0])
        evbuffer_add_printf(text, "   [%s]", notice.cause);
    if (notice.cure[0])
        evbuffer_add_printf(text, "\n  try:    %s", notice.cure);
    evbuffer_add(text, "\n", 1);
    merge_add(&(struct piece_header){.rank = NO_RANK, .stream = STDERR_FILENO}, text);
    evbuffer_free(text);
}

void merge_flush(void)
{
    for (size_t i = 0; i < COUNT_OF(screens); i++)
        show_ready(&screens[i], INT64_MAX);
}

bool merge_is_error_line_open(void)
{
    return screen_of[STDERR_FILENO]->is_mid_line;
}
