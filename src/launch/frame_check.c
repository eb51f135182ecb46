#include "launch/frame_check.h"

#include <unistd.h>

#include "base/news.h"
#include "base/plain.h"
#include "launch/failure.h"
#include "launch/family/testament.h"

enum { LARGEST_FRAME = GIB };

/* What a body begins with. */
union head {
    int number;
    int64_t cost;
    enum ending ending;
    struct survey_order order;
    struct value_header value;
    struct news news;
    struct piece_header piece;
    struct first_rank first;
    struct join_notice notice;
    struct node_fault fault;
    struct failure failure;
    struct parted_nodes parted;
    struct node_contact contact;
    struct branch_standing standing;
    struct node_loss loss;
    struct spawn_ticket ticket;
    struct spawn_reply reply;
    struct spawn_answer answer;
    struct testament testament;
};

/* A kind that is not listed has an empty body. */
static const struct shape {
    size_t head_bytes;
    size_t least_tail, most_tail;
} shapes[FRAME_KIND_COUNT] = {
    [FRAME_PLAN] = {0, 0, LARGEST_FRAME},
    [FRAME_INPUT] = {0, 0, LARGEST_FRAME},
    [FRAME_OUTPUT_TAKEN] = {sizeof(int64_t), 0, 0},
    [FRAME_SIGNAL] = {sizeof(int), 0, 0},
    [FRAME_SITE_SIGNAL] = {sizeof(int), 0, 0},
    [FRAME_SURVEY] = {sizeof(struct survey_order), 0, BOARD_MOST_SUSPECTS},
    [FRAME_STATUS] = {0, 0, LARGEST_FRAME},
    [FRAME_RELIEF] = {sizeof(int), 0, 0},
    [FRAME_END] = {sizeof(enum ending), 0, 0},
    [FRAME_PUT] = {sizeof(struct value_header), 0, MIB},
    [FRAME_ADD] = {sizeof(struct value_header), sizeof(int), sizeof(int)},
    [FRAME_GET] = {sizeof(struct value_header), 0, MIB},
    [FRAME_VALUE] = {sizeof(struct value_header), 0, MIB},
    [FRAME_NEWS] = {sizeof(struct news), 0, 0},
    [FRAME_OUTPUT] = {sizeof(struct piece_header), 0, LARGEST_FRAME},
    [FRAME_WAITS] = {0, 0, LARGEST_FRAME},
    [FRAME_FIRST_RANK] = {sizeof(struct first_rank), 0, 0},
    [FRAME_NOTICE] = {sizeof(struct join_notice), 0, 0},
    [FRAME_FAULT] = {sizeof(struct node_fault), 0, 0},
    [FRAME_DEATH] = {sizeof(struct failure), 0, 0},
    [FRAME_PARTED] = {sizeof(struct parted_nodes), 0, 0},
    [FRAME_FAILURE] = {sizeof(struct failure), 0, 0},
    [FRAME_DONE] = {sizeof(int), 0, 0},
    [FRAME_CONTACT] = {sizeof(struct node_contact), 0, 0},
    [FRAME_REJOIN] = {sizeof(struct branch_standing), 0, 0},
    [FRAME_NODE_LOST] = {sizeof(struct node_loss), 0, 0},
    [FRAME_SPAWN] = {sizeof(struct spawn_ticket), 1, LARGEST_FRAME},
    [FRAME_SPAWNED] = {sizeof(struct spawn_reply), 0, 0},
    [FRAME_REFUSAL] = {sizeof(struct spawn_answer), 0, 0},
    [FRAME_SEAT_FREED] = {sizeof(int), 0, 0},
    [FRAME_HOST_LOST] = {0, 1, KIB},
    [FRAME_TESTAMENT] = {sizeof(struct testament), 0, 0},
};

bool frame_has_sound_length(uint32_t kind, uint32_t length)
{
    if (kind >= FRAME_KIND_COUNT)
        return false;
    const struct shape *shape = &shapes[kind];
    return length >= shape->head_bytes + shape->least_tail && length <= shape->head_bytes + shape->most_tail;
}

static bool is_rank(const struct plan *plan, int64_t rank)
{
    return plain_is_within(rank, 0, (plan ? plan->size : MOST_RANKS) - 1);
}

/* One of those that the holder of the plan has been told of. */
static bool is_host(const struct plan *plan, int64_t node)
{
    return plan ? plain_is_within(node - plan->first_host, 0, plan->host_count - 1) : node >= 0;
}

static bool is_rank_below(const struct plan *plan, int rank)
{
    return plan && is_rank(plan, rank) && is_host(plan, node_map_find(&plan->nodes, rank));
}

static bool is_sound_error(const struct error *error)
{
    return plain_is_text(error->cause, sizeof error->cause) &&
           plain_is_text(error->message, sizeof error->message) &&
           plain_is_text(error->cure, sizeof error->cure);
}

static bool is_sound_place(const struct source_place *place)
{
    return plain_is_text(place->function, sizeof place->function) &&
           plain_is_text(place->file, sizeof place->file) &&
           plain_is_text(place->object, sizeof place->object);
}

static bool is_sound_backtrace(const struct backtrace *backtrace)
{
    for (int i = 0; i < BACKTRACE_FRAMES; i++) {
        if (!is_sound_place(&backtrace->frames[i]))
            return false;
    }
    return plain_is_within(backtrace->count, 0, BACKTRACE_FRAMES) &&
           plain_is_within(backtrace->culprit, 0, BACKTRACE_FRAMES - 1) &&
           plain_is_flag(&backtrace->is_cut) &&
           plain_is_text(backtrace->signal_detail, sizeof backtrace->signal_detail);
}

static bool is_sound_failure(const struct plan *plan, const struct failure *failure)
{
    for (int i = 0; i < EVIDENCE_LINES; i++) {
        if (!plain_is_text(failure->evidence[i], EVIDENCE_LINE_BYTES))
            return false;
    }
    bool has_sound_numbers = (failure->rank == NO_RANK || is_rank(plan, failure->rank)) &&
                             plain_is_within(failure->evidence_count, 0, EVIDENCE_LINES) &&
                             plain_is_within(failure->age, INT64_MIN / 2, INT64_MAX / 2);
    bool has_sound_flags = plain_is_flag(&failure->is_at_launch) &&
                           plain_is_flag(&failure->is_after_finalize) && plain_is_flag(&failure->is_silent) &&
                           plain_is_flag(&failure->is_echo) && plain_is_flag(&failure->is_probable) &&
                           plain_is_flag(&failure->is_host_silent) &&
                           plain_is_flag(&failure->is_memory_faulty);
    bool has_sound_texts = plain_is_text(failure->headline, sizeof failure->headline) &&
                           plain_is_text(failure->last_line, sizeof failure->last_line) &&
                           plain_is_text(failure->node, sizeof failure->node);
    return has_sound_numbers && has_sound_flags && has_sound_texts && is_sound_error(&failure->error) &&
           is_sound_backtrace(&failure->backtrace);
}

static bool is_sound_finding(const struct finding *finding)
{
    return plain_is_text(finding->cause, sizeof finding->cause) &&
           plain_is_text(finding->measured, sizeof finding->measured) &&
           plain_is_text(finding->normal, sizeof finding->normal) &&
           plain_is_text(finding->cure, sizeof finding->cure);
}

static bool is_sound_testament(const struct testament *testament)
{
    for (int i = 0; i < REPORT_MOST_LINES; i++) {
        if (!plain_is_text(testament->lines[i].label, sizeof testament->lines[i].label) ||
            !plain_is_text(testament->lines[i].text, sizeof testament->lines[i].text))
            return false;
    }
    bool has_sound_texts = plain_is_text(testament->cause, sizeof testament->cause) &&
                           plain_is_text(testament->node, sizeof testament->node) &&
                           plain_is_text(testament->headline, sizeof testament->headline) &&
                           plain_is_text(testament->cure, sizeof testament->cure);
    return has_sound_texts && plain_is_flag(&testament->has_failed) &&
           plain_is_flag(&testament->is_extinct) &&
           plain_is_within(testament->certainty, 0, CERTAINTY_CERTAIN) &&
           plain_is_within(testament->line_count, 0, REPORT_MOST_LINES);
}

static bool is_sound_value(const struct plan *plan, const struct value_header *header, int first_home)
{
    return plan && plain_is_within(header->home, first_home, plan->nodes.node_count - 1) &&
           plain_is_flag(&header->is_missing) && plain_is_text(header->key, sizeof header->key);
}

/* Only a job that survives keeps count of its dead. */
static bool can_die(const struct plan *plan, int first_rank, int64_t count)
{
    return plan && plan->survives && is_rank(plan, first_rank) &&
           plain_is_within(count, 1, plan->size - first_rank);
}

static bool is_sound_news(const struct plan *plan, const struct news *news)
{
    if (news->kind == NEWS_DEATH)
        return can_die(plan, news->process, news->count);
    return news->kind == NEWS_REVOCATION || news->kind == NEWS_PARTING;
}

static bool read_on(struct evbuffer *body, struct evbuffer_ptr *at, void *part, size_t length)
{
    return evbuffer_copyout_from(body, at, part, length) == (ssize_t)length &&
           evbuffer_ptr_set(body, at, length, EVBUFFER_PTR_ADD) == 0;
}

static bool are_sound_waits(const struct plan *plan, struct evbuffer *body)
{
    struct evbuffer_ptr at;
    evbuffer_ptr_set(body, &at, 0, EVBUFFER_PTR_SET);
    while ((size_t)at.pos < evbuffer_get_length(body)) {
        struct rank_wait wait;
        struct source_place place;
        if (!read_on(body, &at, &wait, sizeof wait) || !is_rank(plan, wait.rank) ||
            !plain_is_flag(&wait.has_place))
            return false;
        if (wait.has_place && !(read_on(body, &at, &place, sizeof place) && is_sound_place(&place)))
            return false;
    }
    return true;
}

static bool ends_with_terminator(struct evbuffer *body)
{
    return evbuffer_pullup(body, -1)[evbuffer_get_length(body) - 1] == '\0';
}

bool frame_has_sound_body(enum frame_kind kind, struct evbuffer *body, const struct plan *plan)
{
    bool awaits_plan = plan && plan->size == 0;
    if (awaits_plan || kind == FRAME_PLAN)
        return awaits_plan && kind == FRAME_PLAN; /* plan_decode() sees to the rest */
    union head head;
    evbuffer_copyout(body, &head, shapes[kind].head_bytes);
    switch (kind) {
    case FRAME_INPUT:
        return is_rank_below(plan, 0);
    case FRAME_OUTPUT_TAKEN:
        return plain_is_within(head.cost, 0, INT64_MAX / 2);
    case FRAME_RELIEF:
        return is_rank_below(plan, head.number);
    case FRAME_END:
        return plain_is_within(head.ending, 0, ENDING_AT_ONCE);
    case FRAME_PUT:
    case FRAME_ADD:
        return is_sound_value(plan, &head.value, 0);
    case FRAME_GET:
    case FRAME_VALUE:
        return is_sound_value(plan, &head.value, HOME_AT_LAUNCHER);
    case FRAME_NEWS:
        return is_sound_news(plan, &head.news);
    case FRAME_OUTPUT:
        return is_rank(plan, head.piece.rank) &&
               plain_is_within(head.piece.stream, STDOUT_FILENO, STDERR_FILENO);
    case FRAME_WAITS:
        return are_sound_waits(plan, body);
    case FRAME_FIRST_RANK:
        return is_rank(plan, head.first.rank) && plain_is_within(head.first.conduct, 0, CONDUCT_COUNT - 1);
    case FRAME_NOTICE:
        return is_sound_error(&head.notice.words);
    case FRAME_FAULT:
        return is_host(plan, head.fault.node) && is_sound_finding(&head.fault.fault);
    case FRAME_DEATH:
        return can_die(plan, head.failure.rank, 1) && is_sound_failure(plan, &head.failure);
    case FRAME_PARTED:
        return head.parted.count > 0 && is_host(plan, head.parted.first) &&
               is_host(plan, (int64_t)head.parted.first + head.parted.count - 1);
    case FRAME_FAILURE:
        return is_sound_failure(plan, &head.failure);
    case FRAME_DONE:
        return plain_is_within(head.number, 0, MOST_RANKS);
    case FRAME_CONTACT:
        return is_host(plan, head.contact.node) && plan_is_sound_contact(&head.contact.contact);
    case FRAME_REJOIN:
        return head.standing.broadcasts >= 0 && plain_is_flag(&head.standing.is_surveying);
    case FRAME_NODE_LOST:
        return is_host(plan, head.loss.node) && is_sound_failure(plan, &head.loss.failure);
    case FRAME_SPAWN:
        return is_host(plan, head.ticket.node) && ends_with_terminator(body);
    case FRAME_SPAWNED:
        return is_host(plan, head.reply.ticket.node) && is_sound_error(&head.reply.answer.error);
    case FRAME_REFUSAL:
        return is_sound_error(&head.answer.error);
    case FRAME_SEAT_FREED:
        return is_rank(plan, head.number);
    case FRAME_HOST_LOST:
        return ends_with_terminator(body);
    case FRAME_TESTAMENT:
        return is_sound_testament(&head.testament);
    default:
        return true;
    }
}
