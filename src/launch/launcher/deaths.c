#include "launch/launcher/deaths.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/news.h"
#include "launch/family/family.h"
#include "launch/launcher/blame.h"
#include "launch/launcher/merge.h"
#include "launch/relay/branches.h"

enum { ANNOUNCED_ACCOUNTS = 8, KEPT_ACCOUNTS = 64 };

/* How a rank died, or how a node was lost. */
struct account {
    struct failure failure;
    int lost_node; /* or NO_HOST */
    int64_t heard_at;
};

static struct {
    const struct plan *plan;
    void (*end_job)(struct failure failure);
    bool has_started, is_ending;
    struct ranks lost_nodes;
    bool *is_dead;                   /* for each rank */
    int dead_count, announced_count; /* of ranks */
    int account_count;
    struct account first;
    struct account *latest; /* a ring */
} deaths;

void deaths_open(const struct plan *plan, void (*end_job)(struct failure failure))
{
    deaths.plan = plan;
    deaths.end_job = end_job;
    deaths.has_started = plan->start_method == START_FORK;
    if (!plan->survives)
        return;
    deaths.is_dead = memory_zeroed(plan->size, sizeof *deaths.is_dead);
    deaths.latest = memory_zeroed(KEPT_ACCOUNTS, sizeof *deaths.latest);
}

void deaths_note_start(void)
{
    deaths.has_started = true;
}

void deaths_note_ending(void)
{
    deaths.is_ending = true;
}

static bool can_survive(void)
{
    return deaths.plan->survives && deaths.has_started && !deaths.is_ending && !family_is_starting();
}

/* As the job's failure, which nothing that has happened since is to displace. */
static struct failure recall(const struct account *account)
{
    struct failure failure = account->failure;
    failure.age += clock_now() - account->heard_at;
    failure.is_echo = false;
    return failure;
}

static void say(struct error *line)
{
    merge_add_notice(*line);
    error_free(line);
}

static void announce(const struct failure *failure, int rank_count)
{
    deaths.announced_count += rank_count;
    struct error *line = NULL;
    if (failure->rank == NO_RANK)
        line = error_new(0, "%s; going on without %d rank%s", failure->headline, rank_count,
                         rank_count == 1 ? "" : "s");
    else
        line = error_new(0, "rank %d on %.64s %s; going on without it", failure->rank,
                         plan_host_of_rank(deaths.plan, failure->rank), failure->headline);
    say(error_cause(line, failure->error.cause));
}

/* Call it before the ranks are counted as dead. */
static void keep(const struct account *account, int rank_count)
{
    if (deaths.account_count == 0)
        deaths.first = *account;
    bool has_survivors = deaths.dead_count + rank_count < deaths.plan->size || family_has_heirs();
    if (deaths.account_count < ANNOUNCED_ACCOUNTS && has_survivors)
        announce(&account->failure, rank_count);
    deaths.latest[deaths.account_count++ % KEPT_ACCOUNTS] = *account;
}

static void count_dead(int rank)
{
    if (deaths.is_dead[rank])
        return;
    deaths.is_dead[rank] = true;
    family_note_death(rank);
    if (++deaths.dead_count < deaths.plan->size || !can_survive())
        return;
    struct failure failure = recall(&deaths.first);
    if (deaths.plan->size > 1)
        failure_add_evidence(&failure, "all %d ranks died, and this was the first death", deaths.plan->size);
    if (family_has_heirs())
        family_note_extinction(&failure);
    else
        deaths.end_job(failure);
}

static void spread_deaths(const struct ranks *dead)
{
    for (const struct rank_run *run = dead->runs; run < dead->runs + dead->run_count; run++) {
        struct news news = {.kind = NEWS_DEATH, .count = run->stride == 1 ? run->count : 1};
        for (int i = 0; i < run->count; i += (int)news.count) {
            news.process = run->first + i * run->stride;
            branches_send(FRAME_NEWS, &news, sizeof news);
        }
    }
}

void deaths_note_lost_node(int node, const struct failure *failure)
{
    ranks_append(&deaths.lost_nodes, node);
    family_note_lost_host(plan_host_name(deaths.plan, node));
    if (!can_survive()) {
        deaths.end_job(*failure);
        return;
    }
    struct ranks lost = {0};
    node_map_list_ranks(&deaths.plan->nodes, node, deaths.plan->size, &lost);
    spread_deaths(&lost);
    int living = 0;
    for (int i = 0; i < lost.size; i++)
        living += !deaths.is_dead[ranks_at(&lost, i)];
    keep(&(struct account){*failure, node, clock_now()}, living);
    for (int i = 0; i < lost.size; i++)
        count_dead(ranks_at(&lost, i));
    ranks_clear(&lost);
}

const struct ranks *deaths_lost_nodes(void)
{
    return &deaths.lost_nodes;
}

bool deaths_include(int rank)
{
    return deaths.is_dead && deaths.is_dead[rank];
}

bool deaths_include_all(void)
{
    return deaths.dead_count == deaths.plan->size;
}

void deaths_note_conduct(struct first_rank first)
{
    if (first.conduct != CONDUCT_JOINED_PMI || !can_survive())
        return;
    say(error_new(0, "rank %d runs on another MPI library than Keel's, so any death ends the job",
                  first.rank));
    deaths.is_ending = true;
    if (deaths.account_count > 0)
        deaths.end_job(recall(&deaths.first));
}

static void take_account(struct evbuffer *body)
{
    struct account account = {.lost_node = NO_HOST, .heard_at = clock_now()};
    evbuffer_remove(body, &account.failure, sizeof account.failure);
    if (deaths.is_dead[account.failure.rank])
        return;
    blame_note_failure(&account.failure);
    if (can_survive())
        keep(&account, 1);
    else
        deaths.end_job(account.failure);
    count_dead(account.failure.rank);
}

static void take_news(struct evbuffer *body)
{
    struct news news;
    evbuffer_remove(body, &news, sizeof news);
    branches_send(FRAME_NEWS, &news, sizeof news);
    if (news.kind == NEWS_DEATH)
        count_dead(news.process);
}

void deaths_take_frame(enum frame_kind kind, struct evbuffer *body)
{
    if (kind == FRAME_DEATH)
        take_account(body);
    else if (kind == FRAME_NEWS)
        take_news(body);
    else
        branches_send(FRAME_NEWS, &(struct news){.kind = NEWS_PARTING}, sizeof(struct news));
}

/* Of the latest death, if `rank` is NO_RANK. */
static struct failure death_of(int rank)
{
    for (int age = 1; age <= smaller(deaths.account_count, KEPT_ACCOUNTS); age++) {
        const struct account *account = &deaths.latest[(deaths.account_count - age) % KEPT_ACCOUNTS];
        if (rank == NO_RANK || account->failure.rank == rank ||
            account->lost_node == node_map_find(&deaths.plan->nodes, rank))
            return recall(account);
    }
    struct failure failure = failure_new(rank, 1, "died, as one of %d ranks", deaths.dead_count);
    error_cause(&failure.error, "killed");
    return failure;
}

struct failure deaths_trace_back(struct failure failure)
{
    int code = failure.error.code;
    if ((code != MPIX_ERR_PROC_FAILED && code != MPIX_ERR_PROC_FAILED_PENDING) || deaths.account_count == 0)
        return failure;
    int dead = failure.error.dead_process;
    if (dead >= deaths.plan->size)
        return failure; /* it was of another job */
    struct failure death = death_of(dead >= 0 ? dead : NO_RANK);
    failure_add_evidence(&death, "that was fatal to rank %d on %.64s: %s", failure.rank,
                         plan_host_of_rank(deaths.plan, failure.rank), failure.error.message);
    if (failure.error.cure[0])
        failure_add_evidence(&death, "to survive it, %s", failure.error.cure);
    return death;
}

void deaths_sum_up(void)
{
    if (deaths.dead_count > deaths.announced_count && can_survive())
        say(error_new(0, "%d of %d ranks died in all", deaths.dead_count, deaths.plan->size));
    deaths.is_ending = true;
}
