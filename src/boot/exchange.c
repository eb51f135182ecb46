#include "boot/exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "boot/service.h"

enum { FAN_IN = 32 };

struct error *exchange_put(const char *name, const void *value, int bytes)
{
    return service->put(name, value, bytes);
}

struct error *exchange_fence(void)
{
    return service->fence();
}

struct error *exchange_barrier(void)
{
    return service->barrier ? service->barrier() : service->fence();
}

struct error *exchange_get(int rank, const char *name, void *value, int *bytes)
{
    return service->get(rank, name, value, bytes);
}

/* At each step, the ranks at multiples of a stride publish what they have gathered. All count the steps
 * alike. */
struct combination {
    void *value, *other;
    int bytes;
    void (*combine)(void *own, const void *other);
    bool is_blank; /* `value` is to be replaced, not added to */
};

struct step_name {
    char text[EXCHANGE_NAME_LIMIT];
};

static struct step_name name_of(int step)
{
    struct step_name name;
    snprintf(name.text, sizeof name.text, "step%d", step);
    return name;
}

static struct error *publish(const struct combination *work, bool has_turn, int step)
{
    struct error *error = has_turn ? exchange_put(name_of(step).text, work->value, work->bytes) : NULL;
    return error ? error : exchange_fence();
}

static bool excuse_death(struct error *error)
{
    bool is_death = error && error->code == MPIX_ERR_PROC_FAILED;
    if (is_death)
        error_free(error);
    return is_death;
}

static void take_in(struct combination *work)
{
    if (work->is_blank)
        memcpy(work->value, work->other, work->bytes);
    else
        work->combine(work->value, work->other);
    work->is_blank = false;
}

static struct error *gather(struct combination *work, int64_t head, int64_t stride, int step);

/* Gathers what a dead rank should have before this step. */
static struct error *stand_in_for(struct combination *work, int64_t rank, int64_t stride, int step)
{
    struct error *error = NULL;
    while (!error && stride > 1) {
        stride /= FAN_IN;
        error = gather(work, rank, stride, --step);
    }
    return error;
}

/* Takes in what the ranks after `head` have published at a step. */
static struct error *gather(struct combination *work, int64_t head, int64_t stride, int step)
{
    struct error *error = NULL;
    for (int i = 1; !error && i < FAN_IN && head + i * stride < job.size; i++) {
        int64_t rank = head + i * stride;
        error = exchange_get((int)rank, name_of(step).text, work->other, &(int){work->bytes});
        if (!error)
            take_in(work);
        else if (excuse_death(error))
            error = stand_in_for(work, rank, stride, step);
    }
    return error;
}

struct error *exchange_combine(void *value, int bytes, void (*combine)(void *own, const void *other))
{
    static int step;
    struct combination work = {value, memory_alloc(bytes), bytes, combine, .is_blank = false};
    struct error *error = NULL;
    int64_t stride = 1;
    for (; stride < job.size && !error; stride *= FAN_IN, step++) {
        bool gathers = job.rank % (stride * FAN_IN) == 0;
        error = publish(&work, job.rank % stride == 0 && !gathers, step);
        if (gathers && !error)
            error = gather(&work, job.rank, stride, step);
    }
    if (!error)
        error = publish(&work, job.rank == 0, step);
    if (!error && job.rank != 0)
        error = exchange_get(0, name_of(step).text, value, &bytes);
    if (excuse_death(error)) {
        work.is_blank = true;
        error = stand_in_for(&work, 0, stride, step);
    }
    /* If a node was lost just now, only some ranks have had its values. */
    if (!error && job.board && job.board->survives)
        error = service->settle(name_of(step).text, value, work.bytes);
    step++;
    free(work.other);
    return error;
}
