#include "base/processor.h"

#if defined(__x86_64__)

const struct processor processor = {
    .register_count = 16,
    .stack_pointer = 7,
    .link_register = -1,
    .address_bits = UINT64_MAX,
    .perf_numbers = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
};

void processor_read_context(const ucontext_t *context, struct registers *registers)
{
    static const int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (int i = 0; i < processor.register_count; i++)
        registers->numbered[i] = context->uc_mcontext.gregs[places[i]];
    registers->pc = context->uc_mcontext.gregs[REG_RIP];
}

#elif defined(__aarch64__)

const struct processor processor = {
    .register_count = 32,
    .stack_pointer = 31,
    .link_register = 30,
    .address_bits = (UINT64_C(1) << 48) - 1,
    .perf_numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
};

void processor_read_context(const ucontext_t *context, struct registers *registers)
{
    for (int i = 0; i < processor.stack_pointer; i++)
        registers->numbered[i] = context->uc_mcontext.regs[i];
    registers->numbered[processor.stack_pointer] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
}

#endif
