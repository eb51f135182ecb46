#include "msg/bulletin.h"

#include "boot/boot.h"
#include "msg/arrival.h"
#include "msg/fate.h"
#include "msg/revocations.h"
#include "transport/jobs.h"
#include "transport/transports.h"

enum { MOST_POLLS_FOR_LAST_WORDS = 4096 };

struct ranks bulletin_dead;

static uint32_t items_read;
static struct task *mourner;
static bool all_are_parting;

bool bulletin_is_dead(int process)
{
    const struct peer *peer = peer_peek(process);
    return peer && peer->is_dead;
}

static struct error *explain_foreign_end(int process)
{
    bool has_finalized = peer_peek(process) && peer_peek(process)->has_finalized;
    struct error *error = error_new(MPIX_ERR_PROC_FAILED, "%s %s", jobs_name_of(process).text,
                                    has_finalized ? "has called MPI_Finalize" : "has died or been cut off");
    error->dead_process = process;
    return error_cure(error, "%s",
                      has_finalized ? "finish all traffic with a job before it ends, with MPI_Comm_disconnect"
                                    : "look for the reason in that job's report");
}

struct error *bulletin_death_error(int process)
{
    if (jobs_is_foreign(process))
        return explain_foreign_end(process);
    struct error *error = error_new(MPIX_ERR_PROC_FAILED, "rank %d of the job has died", process);
    error->dead_process = process;
    return error_cure(error, "set MPI_ERRORS_RETURN, and go on with MPIX_Comm_revoke and MPIX_Comm_shrink");
}

void bulletin_on_death(struct task *task)
{
    mourner = task;
}

static void bury(int process)
{
    if (bulletin_is_dead(process))
        return;
    ranks_append(&bulletin_dead, process);
    peer_bury(peer_of_process(process));
}

/* A program may count on what a rank had sent before it died. */
static void hear_last_words(void)
{
    for (int polls = 0; polls < MOST_POLLS_FOR_LAST_WORDS && transports_poll(); polls++)
        continue;
}

static void take_in(struct news news)
{
    switch (news.kind) {
    case NEWS_DEATH:
        for (int i = 0; i < news.count; i++)
            bury(news.process + i);
        break;
    case NEWS_REVOCATION:
        revocations_add(news);
        break;
    case NEWS_PARTING:
        all_are_parting = true;
        break;
    }
}

static void draw_conclusions(int first_new_death, bool has_burials)
{
    if (has_burials)
        arrival_drop_orphans();
    fate_review(first_new_death);
    if (has_burials && mourner)
        progress_defer(mourner);
}

void bulletin_note_gone(const struct ranks *processes, bool have_died)
{
    int first_new_death = bulletin_dead.size;
    hear_last_words();
    for (int i = 0; i < processes->size; i++) {
        int process = ranks_at(processes, i);
        struct peer *peer = peer_of_process(process);
        if (have_died) {
            bury(process);
        } else if (!peer->is_dead) {
            peer->has_finalized = true;
            peer_bury(peer);
        }
    }
    fate_is_clouded = true;
    draw_conclusions(first_new_death, true);
}

static COLD void catch_up(void)
{
    uint32_t count = atomic_load(&job.board->news_count);
    int first_new_death = bulletin_dead.size;
    hear_last_words();
    while (items_read != count)
        take_in(boot_read_news(items_read++));
    draw_conclusions(first_new_death, bulletin_dead.size > first_new_death);
}

bool bulletin_read(void)
{
    if (likely(atomic_load_explicit(&job.board->news_count, memory_order_relaxed) == items_read))
        return false;
    catch_up();
    return true;
}

static void describe_parting(struct condition *condition, struct wait *wait)
{
    (void)condition;
    wait_add_span(wait, 0, job.size - 1);
}

void bulletin_await_parting(void)
{
    boot_spread_news(&(struct news){.kind = NEWS_PARTING, .process = job.rank, .count = 1});
    progress_wait(&(struct condition){.flag = &all_are_parting, .describe = describe_parting});
}
