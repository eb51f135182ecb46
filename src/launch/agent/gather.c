#include "launch/agent/gather.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/wrap.h"
#include "launch/agent/node.h"
#include "launch/loop.h"

enum {
    LONGEST_LINE = MIB,
    LATE_BYTES_PER_RANK = MIB,
    PROMPT_MILLISECONDS = 50,
    PROMPT_AMID_OUTPUT_MILLISECONDS = 1000, /* longer, since other ranks' lines could tear it */
};

struct source {
    struct piece_header header;
    struct event *readable, *prompt_timer;
    struct evbuffer *unsent;
    bool is_mid_line;
    int64_t unsent_since;
    uint64_t pieces_then; /* `gather.pieces` at that time */
    struct list open_link, held_link;
};

static struct {
    struct list open;
    struct list held; /* sources with something to read, waiting for room in the window */
    int64_t in_flight;
    uint64_t pieces;
    int64_t late_bytes_left; /* counts down from the end of the last rank */
    bool was_held_up, is_finishing;
    void (*on_end)(void);
} gather = {.open = {&gather.open, &gather.open}, .held = {&gather.held, &gather.held}};

static bool has_room(void)
{
    return gather.in_flight < OUTPUT_WINDOW;
}

static void send_unsent(struct source *source)
{
    size_t length = evbuffer_get_length(source->unsent);
    channel_send_from(&this_node.channel, FRAME_OUTPUT, &source->header, sizeof source->header,
                      source->unsent, length);
    gather.in_flight += piece_cost((int64_t)length);
    gather.pieces++;
    source->header.number++;
    event_del(source->prompt_timer);
}

static void on_prompt_timer(int fd, short what, void *context)
{
    struct source *source = context;
    int unread = 0;
    ioctl(event_get_fd(source->readable), FIONREAD, &unread);
    bool is_overdue = clock_now() - source->unsent_since >= PROMPT_AMID_OUTPUT_MILLISECONDS * MILLISECOND;
    if (unread == 0 && has_room() && (is_overdue || gather.pieces == source->pieces_then))
        send_unsent(source);
    else
        loop_after(source->prompt_timer, PROMPT_MILLISECONDS * MILLISECOND);
}

static void keep_line_start(struct source *source, const char *bytes, size_t length)
{
    if (evbuffer_get_length(source->unsent) == 0) {
        source->unsent_since = clock_now();
        source->pieces_then = gather.pieces;
        loop_after(source->prompt_timer, PROMPT_MILLISECONDS * MILLISECOND);
    }
    evbuffer_add(source->unsent, bytes, length);
    if (evbuffer_get_length(source->unsent) > LONGEST_LINE)
        send_unsent(source);
}

/* A line may come in many writes, as that of an uncaught C++ exception does. */
static void keep_last_line(const struct source *source, const char *bytes, size_t length)
{
    while (length > 0 && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;
    if (length == 0)
        return;
    char *words = node_find_rank(source->header.rank)->last_line;
    const char *newline = memrchr(bytes, '\n', length);
    const char *start = newline ? newline + 1 : bytes;
    size_t kept = source->is_mid_line && !newline ? strlen(words) : 0;
    snprintf(words + kept, LAST_LINE_BYTES - kept, "%.*s", (int)(bytes + length - start), start);
}

static void take_bytes(struct source *source, const char *bytes, size_t length)
{
    if (source->header.stream == STDERR_FILENO)
        keep_last_line(source, bytes, length);
    const char *last_newline = memrchr(bytes, '\n', length);
    size_t whole = last_newline ? last_newline + 1 - bytes : 0;
    if (whole > 0) {
        evbuffer_add(source->unsent, bytes, whole);
        send_unsent(source);
    }
    source->is_mid_line = whole < length;
    if (whole < length)
        keep_line_start(source, bytes + whole, length - whole);
}

static void close_source(struct source *source)
{
    source->header.is_last = true;
    if (source->is_mid_line)
        send_unsent(source);
    list_remove(&source->open_link);
    list_remove(&source->held_link);
    loop_unwatch(source->readable);
    event_free(source->prompt_timer);
    evbuffer_free(source->unsent);
    free(source);
    if (gather.on_end && list_is_empty(&gather.open))
        gather.on_end();
}

static void hold(struct source *source)
{
    gather.was_held_up = true;
    event_del(source->readable);
    list_remove(&source->held_link);
    list_append(&gather.held, &source->held_link);
}

static void read_source(struct source *source)
{
    char bytes[64 * KIB];
    ssize_t length = read(event_get_fd(source->readable), bytes, sizeof bytes);
    if (length > 0) {
        take_bytes(source, bytes, length);
        gather.late_bytes_left -= length;
        if (gather.is_finishing)
            hold(source);
    } else if (length == 0 || errno != EAGAIN || gather.is_finishing) {
        close_source(source);
    }
}

static void on_readable(int fd, short what, void *context)
{
    if (has_room())
        read_source(context);
    else
        hold(context);
}

static void read_held_sources(void)
{
    while (has_room() && !list_is_empty(&gather.held)) {
        struct source *source = CONTAINER_OF(gather.held.next, struct source, held_link);
        list_remove(&source->held_link);
        event_add(source->readable, NULL);
        read_source(source);
    }
}

void gather_add(int rank, int stream, int fd)
{
    struct source *source = memory_zeroed(1, sizeof *source);
    source->header = (struct piece_header){.rank = rank, .stream = stream, .number = WRAP_START};
    source->unsent = evbuffer_new();
    source->prompt_timer = loop_timer(on_prompt_timer, source);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    source->readable = loop_watch(fd, on_readable, source);
    list_init(&source->held_link);
    list_append(&gather.open, &source->open_link);
}

/* One read empties a pipe, and may pass the window by as much. */
void gather_catch_up(int rank)
{
    for (struct list *link = gather.open.next; link != &gather.open; link = link->next) {
        struct source *source = CONTAINER_OF(link, struct source, open_link);
        if (source->header.rank == rank && source->header.stream == STDERR_FILENO) {
            read_source(source);
            return;
        }
    }
}

void gather_note_taken(int64_t cost)
{
    gather.in_flight -= cost;
    read_held_sources();
}

void gather_await_end(void (*on_end)(void))
{
    gather.on_end = on_end;
    gather.late_bytes_left = (int64_t)this_node.rank_count * LATE_BYTES_PER_RANK;
    gather.was_held_up = !list_is_empty(&gather.held);
    if (list_is_empty(&gather.open))
        on_end();
}

bool gather_was_held_up(void)
{
    bool was_held_up = gather.was_held_up;
    gather.was_held_up = !list_is_empty(&gather.held);
    return was_held_up && gather.late_bytes_left > 0;
}

void gather_finish(void)
{
    gather.is_finishing = true;
    for (struct list *link = gather.open.next; link != &gather.open; link = link->next)
        hold(CONTAINER_OF(link, struct source, open_link));
    read_held_sources();
}
