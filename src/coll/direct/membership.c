/* Joining a direct path and leaving it.
 *
 * A failure can strike while the members exchange their places, so that some join and others give up, not
 * knowing who has heard of their outbox. So a member is on its commons' roll from before it names its place.
 * One that gives up withdraws at once, and nobody joins unless all are still on the roll. An outbox is given
 * back when each member has left, has died or is not on the roll.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/direct/direct.h"
#include "coll/direct/round.h"
#include "coll/direct/strips.h"
#include "coll/tree.h"
#include "msg/bulletin.h"
#include "transport/shm/segment.h"

/* How many levels of the tree a panel spans. With a core each, it matters how many cache lines a member
 * must fetch; when crowded, how often it must be scheduled. */
enum { PANEL_DEPTH = 3, CROWDED_PANEL_DEPTH = 6 };

enum {
    LARGEST_BOX = TRAY_BYTES, /* what is reduced out of the boxes may be posted on a tray */
    ALL_BOXES = 256 * KIB,
};

_Static_assert(1 << CROWDED_PANEL_DEPTH <= PANEL_LIMIT, "a panel has room for its members");
_Static_assert(1 << PANEL_DEPTH * (PANEL_LEVELS + 1) >= DIRECT_MEMBER_LIMIT, "the panels reach every member");
_Static_assert(COMMONS_BYTES / sizeof(struct outbox) <= COMMONS_ROLL_LENGTH, "the roll has room for all");

/* Those that this process has left, but whose outbox other members may still read. */
static struct list departed = {&departed, &departed};

static int64_t box_bytes_for(int size)
{
    return smaller(LARGEST_BOX, ALL_BOXES / size & -CACHE_LINE);
}

static int64_t outbox_bytes_for(int size)
{
    return (int64_t)sizeof(struct outbox) + (size - 1) * box_bytes_for(size);
}

static int process_of(const struct view *view, int member)
{
    return ranks_at(view->team->targets, view_rank_in_team(view, member));
}

bool direct_suits(const struct view *view)
{
    if (view->size < 2 || view->size > DIRECT_MEMBER_LIMIT)
        return false;
    for (int i = 0; i < view->size; i++)
        if (!commons_neighbour(process_of(view, i)))
            return false;
    return true;
}

static bool is_gone(const struct direct *direct, int member)
{
    int process = direct->members[member].process;
    return atomic_load_explicit(&direct->outbox->has_left[member], memory_order_acquire) ||
           bulletin_is_dead(process) || !commons_is_enrolled(process, direct->key);
}

static bool all_are_gone(const struct direct *direct)
{
    for (int i = 0; i < direct->size; i++)
        if (!is_gone(direct, i))
            return false;
    return true;
}

static void give_back(struct direct *direct)
{
    commons_free(direct->place, outbox_bytes_for(direct->size));
    free(direct);
}

static void reclaim_outboxes(void)
{
    struct list *next = NULL;
    for (struct list *link = departed.next; link != &departed; link = next) {
        struct direct *direct = CONTAINER_OF(link, struct direct, link);
        next = link->next;
        if (!all_are_gone(direct))
            continue;
        list_remove(link);
        if (direct->has_joined)
            commons_withdraw(direct->key);
        give_back(direct);
    }
}

struct direct *direct_reserve(const struct view *view, uint64_t *place)
{
    reclaim_outboxes();
    *place = commons_alloc(outbox_bytes_for(view->size));
    if (!*place)
        return NULL;
    struct direct *direct = memory_zeroed(1, sizeof *direct + view->size * sizeof(struct participant));
    for (int i = 0; i < view->size; i++) {
        int process = process_of(view, i);
        direct->members[i] = (struct participant){.slot = commons_neighbour(process),
                                                  .process = process,
                                                  .rank_in_team = view_rank_in_team(view, i)};
    }
    direct->team = view->team;
    direct->key = view->team->context;
    direct->rank = view->rank;
    direct->size = view->size;
    direct->place = *place;
    direct->outbox = commons_address(*place);
    commons_enrol(direct->key);
    return direct;
}

/* Adds the subtrees `depth` levels below members `first` to `end` - 1. */
static void fill_panel(struct panel *panel, int first, int end, int depth)
{
    if (depth == 0 || end - first == 1) {
        panel->members[panel->count++] = first;
        return;
    }
    int middle = first + tree_left_size(end - first);
    fill_panel(panel, first, middle, depth - 1);
    fill_panel(panel, middle, end, depth - 1);
}

/* Finds this member's parent and panels within its subtree of `above`, which ends before member `end`. */
static void descend(struct direct *direct, const struct panel *above, int end, int depth)
{
    int index = above->count - 1;
    while (above->members[index] > direct->rank)
        end = above->members[index--];
    int first = above->members[index];
    if (end - first == 1)
        return;
    struct panel panel = {0};
    fill_panel(&panel, first, end, depth);
    if (first != direct->rank)
        direct->parent = first;
    descend(direct, &panel, end, depth);
    if (first == direct->rank)
        direct->led[direct->led_count++] = panel;
}

static void take_seat(struct direct *direct, const uint64_t *places)
{
    int size = direct->size;
    for (int i = 0; i < size; i++)
        direct->members[i].outbox = commons_address(places[i]);
    direct->has_joined = true;
    direct->box_bytes = box_bytes_for(size);
    direct->holds_own_boxes = true;
    direct->partials = memory_alloc((size_t)(log2_floor(size) + 2) * STRIP_BYTES);
    direct->operands = memory_zeroed(size, sizeof *direct->operands);
    direct->is_crowded = job.board->is_crowded;
    if (size == 2 && !direct->is_crowded)
        direct->handshake = handshake_on(&direct->members[0].outbox->handshake, direct->rank);
    direct->parent = EVERYONE;
    int depth = direct->is_crowded ? CROWDED_PANEL_DEPTH : PANEL_DEPTH;
    fill_panel(&direct->top, 0, size, depth);
    descend(direct, &direct->top, size, depth);
}

struct direct *direct_join(struct direct *direct, const uint64_t *places)
{
    for (int i = 0; i < direct->size; i++) {
        if (!places[i]) { /* then nobody joins */
            commons_withdraw(direct->key);
            give_back(direct);
            return NULL;
        }
    }
    for (int i = 0; i < direct->size; i++) {
        if (!commons_is_enrolled(direct->members[i].process, direct->key)) {
            direct_leave(direct);
            return NULL;
        }
    }
    take_seat(direct, places);
    return direct;
}

/* The flags are in the outbox of the member that reads them, because the writer's may be gone by then. */
void direct_leave(struct direct *direct)
{
    if (!direct->has_joined)
        commons_withdraw(direct->key);
    for (int i = 0; direct->has_joined && i < direct->size; i++)
        atomic_store_explicit(&direct->members[i].outbox->has_left[direct->rank], true, memory_order_release);
    free(direct->partials);
    free(direct->operands);
    list_append(&departed, &direct->link);
    reclaim_outboxes();
}
