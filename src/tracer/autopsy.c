#include "tracer/autopsy.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/compiler.h"
#include "base/processor.h"
#include "tracer/digest.h"

static const struct fault {
    int signal, code;
    bool has_address;
    const char *words;
} faults[] = {
    {SIGSEGV, SEGV_MAPERR, true, "is not mapped"},
    {SIGSEGV, SEGV_ACCERR, true, "is protected"},
    {SIGSEGV, SI_KERNEL, false, "an address is invalid or misaligned"},
    {SIGBUS, BUS_ADRALN, true, "is misaligned"},
    {SIGBUS, BUS_ADRERR, true, "has no storage behind it"},
    {SIGBUS, BUS_MCEERR_AR, true, "is in faulty memory"},
    {SIGBUS, BUS_MCEERR_AO, true, "is in faulty memory"},
    {SIGFPE, FPE_INTDIV, false, "integer division by zero"},
    {SIGFPE, FPE_FLTDIV, false, "floating-point division by zero"},
    {SIGFPE, FPE_FLTOVF, false, "floating-point overflow"},
    {SIGFPE, FPE_FLTUND, false, "floating-point underflow"},
    {SIGFPE, FPE_FLTINV, false, "invalid floating-point operation"},
};

static bool ask_for_word(uint64_t address, uint64_t *word, void *context)
{
    static char page[LAST_WORDS_PAGE];
    static uint64_t page_address;
    static bool has_page;
    uint64_t offset = address % sizeof page;
    if (!has_page || page_address != address - offset) {
        page_address = address - offset;
        has_page = send(TASK_LINE_FD, &page_address, sizeof page_address, MSG_NOSIGNAL) > 0 &&
                   recv(TASK_LINE_FD, page, sizeof page, 0) == sizeof page;
    }
    if (!has_page || offset + sizeof *word > sizeof page)
        return false;
    memcpy(word, page + offset, sizeof *word);
    return true;
}

static bool is_bad_access(const struct last_words *words)
{
    return words->signal == SIGSEGV && (words->code == SEGV_MAPERR || words->code == SEGV_ACCERR);
}

static bool is_wild_jump(const struct last_words *words)
{
    return is_bad_access(words) && words->fault_address == words->registers.pc;
}

/* Either the stack pointer has left the stack, or the access was just below it. */
static bool is_stack_overflow(const struct last_words *words)
{
    uint64_t top = words->registers.numbered[processor.stack_pointer];
    uint64_t word = 0;
    return is_bad_access(words) && !is_wild_jump(words) &&
           (top - words->fault_address <= LAST_WORDS_PAGE || !ask_for_word(top, &word, NULL));
}

static void describe_signal(const struct last_words *words, char *text, size_t room)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (faults[i].signal != words->signal || faults[i].code != words->code)
            continue;
        if (faults[i].has_address)
            snprintf(text, room, "address 0x%" PRIx64 " %s", words->fault_address, faults[i].words);
        else
            snprintf(text, room, "%s", faults[i].words);
    }
    if (words->sender != 0)
        snprintf(text, room, "the signal was sent by process %d", words->sender);
    else if (is_wild_jump(words))
        snprintf(text, room, "a jump to address 0x%" PRIx64 ", which holds no code", words->fault_address);
    else if (is_stack_overflow(words))
        snprintf(text, room, "the stack overflowed");
}

/* No instruction has run since the call, so its return address is where the call put it. */
static void undo_call(struct registers *registers)
{
    uint64_t *top = &registers->numbered[processor.stack_pointer];
    if (processor.link_register >= 0)
        registers->pc = registers->numbered[processor.link_register];
    else if (ask_for_word(*top, &registers->pc, NULL))
        *top += sizeof *top;
    registers->pc--;
}

static void unwind(Dwfl *process, const struct last_words *words, struct stack *stack)
{
    struct stack_source source = {.registers = words->registers, .read_word = ask_for_word};
    if (is_wild_jump(words)) {
        stack->addresses[stack->depth++] = source.registers.pc;
        undo_call(&source.registers);
        if (!dwfl_addrmodule(process, source.registers.pc))
            return;
    }
    process_unwind(process, &source, stack);
}

void autopsy_perform(const struct dying_process *dying)
{
    const struct last_words *words = &dying->words;
    Dwfl *process = process_open(dying->pid);
    if (!process)
        return;
    struct backtrace backtrace;
    struct stack stack = {0};
    char signal_detail[sizeof backtrace.signal_detail] = "";
    describe_signal(words, signal_detail, sizeof signal_detail);
    unwind(process, words, &stack);

    /* A handler that raises its signal again, or calls MPI_Abort, is not where the program crashed. */
    bool is_raised_again = words->code == SI_TKILL && words->signal != SIGABRT;
    int caught_signal = stack.interrupted > 0 ? words->caught : 0;
    int first = is_raised_again || caught_signal != 0 ? stack.interrupted : 0;
    for (enum detail detail = DETAIL_OFFSETS; detail <= DETAIL_LINES; detail++) {
        digest_stack(process, &stack, first, detail, &backtrace);
        backtrace.caught_signal = caught_signal;
        memcpy(backtrace.signal_detail, signal_detail, sizeof signal_detail);
        fwrite(&backtrace, sizeof backtrace, 1, stdout);
    }
    dwfl_end(process);
}
