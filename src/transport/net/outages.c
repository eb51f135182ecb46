#include "transport/net/outages.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/jobs.h"

enum {
    PATIENCE_IN_SILENCES = 2, /* each as long as agents take to give a host up */
    /* Other launchers end a job as soon as one of its processes dies, and do not notice a silent node. */
    PATIENCE_WITHOUT_AGENT_SECONDS = 3,
    NOTICE_AFTER_SILENCES = 12,
    EXCUSE_IN_SILENCES = 12, /* for a card to stop retrying */
    LONGEST_GAP_SECONDS = 2,
};

struct outage {
    struct list place;
    struct net_link *link;
    struct error *error;
    int64_t began; /* by `watched` */
};

static struct list outages = {&outages, &outages}; /* oldest first */
static bool has_nameless_outage;

/* Until when a failure that names no peer is put down to one that has gone; by `watched`, or 0. */
static int64_t excused_until;

/* A clock that nearly stands while the rank computes or is suspended, since it hears no news then. */
static int64_t watched, last_look;

static void advance_clock(void)
{
    int64_t now = clock_now();
    watched += smaller(now - last_look, LONGEST_GAP_SECONDS * SECOND);
    last_look = now;
}

void outages_begin(struct net_link *link, struct error *error)
{
    bool is_known = link ? link->state != LINK_SOUND : has_nameless_outage || excused_until != 0;
    /* It may have cost only a greeting. If more was lost, the tallies will say between whom. */
    bool is_left_to_tallies = !link && fabric_traits.loses_silently;
    if (is_known || is_left_to_tallies || links_are_parting()) {
        error_free(error);
        return;
    }
    if (link)
        link->state = LINK_MUTE;
    else
        has_nameless_outage = true;
    advance_clock();
    struct outage *outage = memory_alloc(sizeof *outage);
    *outage = (struct outage){.link = link, .error = error, .began = watched};
    list_append(&outages, &outage->place);
}

void outages_begin_on_damage(struct net_link *link)
{
    outages_begin(link, error_new(MPI_ERR_OTHER, "a packet arrived damaged"));
}

void outages_begin_at(struct endpoint *endpoint, struct error *error)
{
    outages_begin(endpoint ? links_find_by_endpoint(endpoint) : NULL, error);
}

bool outages_try_to_connect(struct net_link *link)
{
    struct error *error = link->state == LINK_SOUND ? links_connect(link) : NULL;
    if (error)
        outages_begin(link, error);
    return link->state == LINK_SOUND;
}

static struct outage *outage_at(struct list *at)
{
    return CONTAINER_OF(at, struct outage, place);
}

void outages_excuse(struct net_link *link)
{
    advance_clock();
    /* Under --survive every send names its peer, so no loss can hide behind the excuse. */
    excused_until =
        job.board->survives ? INT64_MAX : watched + EXCUSE_IN_SILENCES * settings.silence_seconds * SECOND;
    for (struct list *at = outages.next, *next = NULL; at != &outages; at = next) {
        struct outage *outage = outage_at(at);
        next = at->next;
        if (outage->link && outage->link != link)
            continue;
        list_remove(at);
        error_free(outage->error);
        free(outage);
    }
}

static struct process_name name_far_end(const struct net_link *link)
{
    struct process_name name = jobs_name_of(link->link.process);
    size_t used = strlen(name.text);
    if (!jobs_is_foreign(link->link.process))
        snprintf(name.text + used, sizeof name.text - used, " on %.100s", links_host(link));
    return name;
}

void outages_note_no_contact(struct net_link *link)
{
    static bool has_told;
    advance_clock();
    if (link->put_off_since == 0)
        link->put_off_since = watched;
    int64_t seconds = NOTICE_AFTER_SILENCES * settings.silence_seconds;
    if (has_told || links_are_parting() || watched - link->put_off_since < seconds * SECOND)
        return;
    has_told = true;
    struct error *notice = error_new(MPI_SUCCESS,
                                     "rank %d on %s has tried for %d s to make first contact with %s, which "
                                     "has made no MPI call meanwhile or cannot be reached",
                                     job.rank, job.host, (int)seconds, name_far_end(link).text);
    boot_notice(NOTICE_PEER_UNREACHED,
                error_cure(notice, "if `keel status` shows that rank waiting, have the site check the link"));
}

static _Noreturn void end_job(const struct outage *outage)
{
    const struct error *error = outage->error;
    struct error *told = NULL;
    if (outage->link)
        told = error_new(error->code, "the network from rank %d on %s to %s failed: %s", job.rank, job.host,
                         name_far_end(outage->link).text, error->message);
    else
        told = error_new(error->code, "the network of rank %d on %s failed: %s", job.rank, job.host,
                         error->message);
    error_cause(told, error->cause[0] ? error->cause : "network-failure");
    error_die(error_cure(told, "%s", error->cure[0] ? error->cure : "have the site check the link"));
}

/* One that names its peer says more, even if it came a little later. */
static const struct outage *most_telling(void)
{
    const struct outage *oldest = outage_at(outages.next);
    return oldest->link || oldest->place.next == &outages ? oldest : outage_at(oldest->place.next);
}

static NOINLINE void age_excuse(void)
{
    advance_clock();
    if (watched > excused_until)
        excused_until = 0;
}

void outages_watch(void)
{
    if (unlikely(excused_until != 0 && excused_until != INT64_MAX))
        age_excuse();
    if (likely(list_is_empty(&outages)))
        return;
    advance_clock();
    bool awaits_news = job.board->agent_pid || jobs_process_count() > job.size;
    int64_t seconds =
        awaits_news ? PATIENCE_IN_SILENCES * settings.silence_seconds : PATIENCE_WITHOUT_AGENT_SECONDS;
    if (watched - outage_at(outages.next)->began > seconds * SECOND)
        end_job(most_telling());
}

void outages_teardown(void)
{
    for (struct list *at = outages.next; at != &outages; at = at->next)
        error_free(outage_at(at)->error);
    list_free_items(&outages);
}
