#include "boot/exchange.h"

#include <stdio.h>
#include <stdlib.h>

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

struct error *exchange_get(int rank, const char *name, void *value, int *bytes)
{
    return service->get(rank, name, value, bytes);
}

/* A step of a combination: some ranks publish their value, under a name that all ranks count alike. */
static struct error *publish(bool has_turn, const void *value, int bytes, char name[EXCHANGE_NAME_LIMIT])
{
    static int steps;
    snprintf(name, EXCHANGE_NAME_LIMIT, "step%d", steps++);
    struct error *error = has_turn ? exchange_put(name, value, bytes) : NULL;
    return error ? error : exchange_fence();
}

struct error *exchange_combine(void *value, int bytes, void (*combine)(void *own, const void *other))
{
    char name[EXCHANGE_NAME_LIMIT];
    void *other = memory_alloc(bytes);
    struct error *error = NULL;
    for (int64_t stride = 1; stride < job.size && !error; stride *= FAN_IN) {
        bool gathers = job.rank % (stride * FAN_IN) == 0;
        error = publish(job.rank % stride == 0 && !gathers, value, bytes, name);
        for (int i = 1; gathers && !error && i < FAN_IN && job.rank + i * stride < job.size; i++) {
            error = exchange_get((int)(job.rank + i * stride), name, other, &(int){bytes});
            if (!error)
                combine(value, other);
        }
    }
    free(other);
    if (!error)
        error = publish(job.rank == 0, value, bytes, name);
    return error || job.rank == 0 ? error : exchange_get(0, name, value, &bytes);
}
