/* processor.h - what unwinding a stack must know of x86-64 and AArch64. */
#pragma once

#include <ucontext.h>

#include "base/last_words.h"

struct processor {
    int register_count; /* that unwinding starts from */
    int stack_pointer;
    int link_register;     /* where a call leaves its return address, or -1 for the stack */
    uint64_t address_bits; /* the rest of a return address may hold a signature */
    /* For each register, and then for the program counter, the number that perf_event_open() knows it by. */
    uint8_t perf_numbers[MOST_REGISTERS + 1];
};

extern const struct processor processor;

/* Safe in a signal handler. */
void processor_read_context(const ucontext_t *context, struct registers *registers);
