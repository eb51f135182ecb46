#include "launch/agent/herald.h"

#include <errno.h>
#include <sys/mman.h>

#include "launch/chronicle.h"

static int file = -1;
static int parted_count;

struct error *herald_open(void)
{
    file = memfd_create("keel-news", MFD_CLOEXEC);
    return file < 0 ? error_os(MPI_ERR_OTHER, errno, "cannot make a file for the job's news") : NULL;
}

int herald_file(void)
{
    return file;
}

/* False if the ranks have had it. */
static bool post(const struct news *news)
{
    if (!chronicle_add(news))
        return false;
    if (write(file, news, sizeof *news) != sizeof *news)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot store the job's news"));
    atomic_fetch_add(&this_node.board->news_count, 1);
    /* A rank that is going to sleep either sees the count, or is seen to sleep. */
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < this_node.rank_count; i++) {
        if (!this_node.ranks[i].is_dead)
            board_wake(this_node.ranks[i].slot);
    }
    return true;
}

static void note_parted(struct local_rank *rank)
{
    if (rank->has_parted)
        return;
    rank->has_parted = true;
    struct parted_nodes own = {this_node.number, 1};
    if (++parted_count == this_node.rank_count)
        channel_send(&this_node.channel, FRAME_PARTED, &own, sizeof own);
}

void herald_hear(struct local_rank *rank, const struct news *news)
{
    if (news->kind == NEWS_PARTING)
        note_parted(rank);
    else if (news->kind == NEWS_REVOCATION && post(news))
        channel_send(&this_node.channel, FRAME_NEWS, news, sizeof *news);
}

static struct news death_of(const struct local_rank *rank)
{
    return (struct news){.kind = NEWS_DEATH, .process = rank->number, .count = 1};
}

void herald_post_death(const struct local_rank *rank)
{
    struct news death = death_of(rank);
    post(&death);
}

void herald_spread_death(struct local_rank *rank)
{
    struct news death = death_of(rank);
    channel_send(&this_node.channel, FRAME_NEWS, &death, sizeof death);
    note_parted(rank);
}

void herald_take_frame(struct evbuffer *body)
{
    struct news news;
    evbuffer_remove(body, &news, sizeof news);
    post(&news);
}
