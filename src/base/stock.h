/* stock.h - a bounded stock of freed blocks of one size, for records that come and go with every message. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"

enum { STOCK_LIMIT = 16384 };

struct stock {
    void *top; /* each block starts with a pointer to the next */
    int count;
};

static inline void *stock_take(struct stock *stock, size_t bytes)
{
    void *block = stock->top;
    if (unlikely(!block))
        return memory_alloc(bytes);
    stock->top = *(void **)block;
    stock->count--;
    return block;
}

static inline void stock_return(struct stock *stock, void *block)
{
    if (unlikely(stock->count == STOCK_LIMIT)) {
        free(block);
        return;
    }
    *(void **)block = stock->top;
    stock->top = block;
    stock->count++;
}
