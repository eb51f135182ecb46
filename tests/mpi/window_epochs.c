/* Random one-sided epochs, against a plain model, on windows over every kind of memory.
 *
 * All ranks draw the same operations and apply them to their own model of all windows; each issues its own.
 * Within an epoch, a slot of a window is used in one of the ways whose outcome MPI defines.
 *
 * Run: -n 1
 * Run: -n 3
 * Run: -n 3 KEEL_LARGE_COPY=pipeline KEEL_UNEXPECTED_BYTES=64K
 */
#include "support/windows.h"

enum { EPOCHS = 15, SLOTS = 6, MOST_CALLS = 256, MOST_IN_SERIES = 4 };

static const int SLOT_CELLS[SLOTS] = {1, 2, 9, 300, 4000, 30000};
enum { CELLS = 1 + 2 + 9 + 300 + 4000 + 30000 };

enum sync { FENCE, POST_AND_START, LOCK_EACH, LOCK_ALL, LOCK_ALL_UNCHECKED, SYNCS };
enum verb { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };

/* `count` cells out of `room`, in ascending order. */
struct shape {
    int count, room;
    int *cells;
    int type_count;
    MPI_Datatype type;
};

struct call {
    enum verb verb;
    int target, first_cell;
    MPI_Op op;
    struct shape local, remote;
    unsigned *given, *fetched, *wanted; /* of `local.room` cells */
    unsigned expected;
    bool has_request;
    MPI_Request request;
};

static struct random dice;
static int rank, size;
static unsigned *model[MOST_MEMBERS];
static struct call calls[MOST_CALLS];
static int call_count;

static struct shape draw_shape(int count, int room)
{
    struct shape shape = {count, room, calloc(count, sizeof(int)), count, MPI_UNSIGNED};
    int spacing = room / count;
    int style = random_below(&dice, 3);
    for (int i = 0; i < count; i++)
        shape.cells[i] = style == 0 ? i : i * spacing + (style == 2 ? random_below(&dice, spacing) : 0);
    if (style == 0)
        return shape;
    if (style == 1)
        MPI_Type_vector(count, 1, spacing, MPI_UNSIGNED, &shape.type);
    else
        MPI_Type_create_indexed_block(count, 1, shape.cells, MPI_UNSIGNED, &shape.type);
    MPI_Type_commit(&shape.type);
    shape.type_count = 1;
    return shape;
}

static void free_type(struct shape *shape)
{
    if (shape->type != MPI_UNSIGNED)
        MPI_Type_free(&shape->type);
    shape->type = MPI_UNSIGNED;
}

static void free_call(struct call *call)
{
    free_type(&call->local);
    free_type(&call->remote);
    free(call->local.cells);
    free(call->remote.cells);
    free(call->given);
    free(call->fetched);
    free(call->wanted);
}

static unsigned outcome_of(const struct call *call, unsigned given, unsigned old)
{
    if (call->verb == COMPARE_AND_SWAP)
        return old == call->expected ? given : old;
    if (call->verb == GET || call->op == MPI_NO_OP)
        return old;
    if (call->verb == PUT || call->op == MPI_REPLACE)
        return given;
    if (call->op == MPI_MAX)
        return given > old ? given : old;
    return call->op == MPI_SUM ? given + old : given ^ old;
}

static void draw_call(enum verb verb, MPI_Op op, int origin, int target, int first_cell, int room)
{
    bool is_single = verb >= FETCH_AND_OP;
    int count = is_single ? 1 : random_between(&dice, 1, room);
    struct call call = {verb, target, first_cell, op, .request = MPI_REQUEST_NULL};
    call.remote = draw_shape(count, is_single ? 1 : room);
    call.local = draw_shape(count, is_single ? 1 : 2 * count);
    call.has_request = !is_single && random_below(&dice, 3) == 0;
    call.expected = model[target][first_cell] + random_below(&dice, 2);
    call.given = calloc(call.local.room, sizeof(unsigned));
    call.fetched = calloc(call.local.room, sizeof(unsigned));
    call.wanted = calloc(call.local.room, sizeof(unsigned));
    for (int i = 0; i < count; i++) {
        unsigned *cell = &model[target][first_cell + call.remote.cells[i]];
        int place = call.local.cells[i];
        call.given[place] = (unsigned)random_next(&dice);
        call.wanted[place] = verb == PUT || verb == ACCUMULATE ? 0 : *cell;
        *cell = outcome_of(&call, call.given[place], *cell);
    }
    CHECK(call_count < MOST_CALLS);
    if (origin == rank)
        calls[call_count++] = call;
    else
        free_call(&call);
}

static void draw_slot(int target, int first_cell, int room)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_BXOR, MPI_MAX, MPI_REPLACE, MPI_NO_OP};
    int origin = random_below(&dice, size);
    switch (random_below(&dice, 4)) {
    case 0:
        draw_call(PUT, MPI_OP_NULL, origin, target, first_cell, room);
        break;
    case 1:
        for (origin = 0; origin < size; origin++)
            draw_call(GET, MPI_OP_NULL, origin, target, first_cell, room);
        break;
    case 2: /* sums commute */
        for (origin = 0; origin < size; origin++)
            draw_call(ACCUMULATE, MPI_SUM, origin, target, first_cell, room);
        break;
    default: /* one origin's accumulates keep their order */
        for (int i = 0; i < MOST_IN_SERIES; i++) {
            enum verb verb = random_between(&dice, ACCUMULATE, COMPARE_AND_SWAP);
            draw_call(verb, ops[random_below(&dice, verb == ACCUMULATE ? 4 : 5)], origin, target, first_cell,
                      room);
        }
    }
}

static void issue(struct call *call, const struct window *window)
{
    MPI_Win win = window->win;
    MPI_Aint at = window->start[call->target] + call->first_cell * (MPI_Aint)sizeof(unsigned);
    int count = call->local.type_count, far_count = call->remote.type_count, target = call->target;
    MPI_Datatype type = call->local.type, far_type = call->remote.type;
    if (call->verb == PUT && call->has_request)
        MPI_Rput(call->given, count, type, target, at, far_count, far_type, win, &call->request);
    else if (call->verb == PUT)
        MPI_Put(call->given, count, type, target, at, far_count, far_type, win);
    else if (call->verb == GET && call->has_request)
        MPI_Rget(call->fetched, count, type, target, at, far_count, far_type, win, &call->request);
    else if (call->verb == GET)
        MPI_Get_c(call->fetched, count, type, target, at, far_count, far_type, win);
    else if (call->verb == ACCUMULATE && call->has_request)
        MPI_Raccumulate(call->given, count, type, target, at, far_count, far_type, call->op, win,
                        &call->request);
    else if (call->verb == ACCUMULATE)
        MPI_Accumulate(call->given, count, type, target, at, far_count, far_type, call->op, win);
    else if (call->verb == GET_ACCUMULATE && call->has_request)
        MPI_Rget_accumulate(call->given, count, type, call->fetched, count, type, target, at, far_count,
                            far_type, call->op, win, &call->request);
    else if (call->verb == GET_ACCUMULATE)
        MPI_Get_accumulate(call->given, count, type, call->fetched, count, type, target, at, far_count,
                           far_type, call->op, win);
    else if (call->verb == FETCH_AND_OP)
        MPI_Fetch_and_op(call->given, call->fetched, MPI_UNSIGNED, target, at, call->op, win);
    else
        MPI_Compare_and_swap(call->given, &call->expected, call->fetched, MPI_UNSIGNED, target, at, win);
    free_type(&call->local);
    free_type(&call->remote);
}

/* The call's buffers are the program's again, so it may spoil them. */
static void check_local_completion(struct call *call)
{
    CHECK(memcmp(call->fetched, call->wanted, call->local.room * sizeof(unsigned)) == 0);
    memset(call->given, 0xee, call->local.room * sizeof(unsigned));
}

static void issue_all(const struct window *window, int target, bool is_passive)
{
    for (struct call *call = calls; call < calls + call_count; call++) {
        call->has_request &= is_passive;
        if (call->target == target)
            issue(call, window);
    }
    for (struct call *call = calls; call < calls + call_count; call++) {
        if (call->target == target && call->has_request) {
            MPI_Wait(&call->request, MPI_STATUS_IGNORE);
            check_local_completion(call);
        }
    }
}

static void run_passive_epoch(const struct window *window, enum sync sync)
{
    MPI_Win win = window->win;
    if (sync != LOCK_EACH)
        MPI_Win_lock_all(sync == LOCK_ALL ? 0 : MPI_MODE_NOCHECK, win);
    for (int target = 0; target < size; target++) {
        int choice = random_below(&dice, 6) + rank;
        if (sync == LOCK_EACH)
            MPI_Win_lock(choice % 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, win);
        issue_all(window, target, true);
        if (choice % 3 == 0)
            MPI_Win_flush_local(target, win);
        else if (choice % 3 == 1)
            MPI_Win_flush_all(win);
        for (struct call *call = calls; call < calls + call_count && choice % 3 < 2; call++)
            if (call->target == target)
                check_local_completion(call);
        if (sync == LOCK_EACH)
            MPI_Win_unlock(target, win);
    }
    if (sync != LOCK_EACH)
        MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
}

static void run_active_epoch(const struct window *window, enum sync sync)
{
    MPI_Win win = window->win;
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Win_get_group(win, &all);
    if (sync == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else {
        MPI_Win_post(all, 0, win);
        MPI_Win_start(all, 0, win);
    }
    MPI_Group_free(&all);
    for (int target = 0; target < size; target++)
        issue_all(window, target, false);
    if (sync == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        return;
    }
    MPI_Win_complete(win);
    int is_over = random_below(&dice, 2);
    if (is_over)
        MPI_Win_wait(win);
    while (!is_over)
        MPI_Win_test(win, &is_over);
}

static void check_epoch(const struct window *window, enum sync sync)
{
    call_count = 0;
    for (int target = 0; target < size; target++)
        for (int slot = 0, first_cell = 0; slot < SLOTS; first_cell += SLOT_CELLS[slot++])
            if (slot < SLOTS - 1 || random_below(&dice, 3) == 0)
                draw_slot(target, first_cell, SLOT_CELLS[slot]);
    if (sync >= LOCK_EACH)
        run_passive_epoch(window, sync);
    else
        run_active_epoch(window, sync);
    for (struct call *call = calls; call < calls + call_count; call++) {
        check_local_completion(call);
        free_call(call);
    }
    CHECK(memcmp(window->memory, model[rank], CELLS * sizeof(unsigned)) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    dice.state = test_seed();
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        struct window window = open_window(flavour, CELLS * sizeof(unsigned), MPI_COMM_WORLD);
        for (int member = 0; member < size; member++)
            model[member] = calloc(CELLS, sizeof(unsigned));
        for (int epoch = 0; epoch < EPOCHS; epoch++)
            check_epoch(&window, epoch < SYNCS ? epoch : random_below(&dice, SYNCS));
        for (int member = 0; member < size; member++)
            free(model[member]);
        close_window(&window);
    }
    MPI_Finalize();
    return 0;
}
