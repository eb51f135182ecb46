/* process.h - another process's objects, and the unwinding of one of its stacks. Nothing here stops it. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/last_words.h"

/* Reads the list of its objects, but none of them yet. NULL if the process is gone. */
Dwfl *process_open(pid_t pid);

struct stack_source {
    struct registers registers;
    bool has_only_stack_pointer; /* and the program counter */
    bool (*read_word)(uint64_t address, uint64_t *word, void *context);
    void *context;
};

enum { DEEPEST_STACK = 128 };

/* Innermost first. Each address lies within the instruction that faulted or called. */
struct stack {
    int depth;
    int interrupted; /* the frame that the outermost signal handler interrupted, or 0 */
    uint64_t addresses[DEEPEST_STACK];
};

/* Appends to `stack`. Once for each process_open(). */
void process_unwind(Dwfl *process, const struct stack_source *source, struct stack *stack);
