#include "boot/obituary.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/signal_cause.h"
#include "base/text.h"
#include "boot/boot.h"

/* dladdr() would wait for the loader's lock, which another thread may hold for ever. So this walks the list
 * that the loader keeps for debuggers. Linkers put an object's code between its base and its dynamic section.
 */
static const struct link_map *find_object(uint64_t pc)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (object->l_addr <= pc && pc < (uintptr_t)object->l_ld)
            return object;
    return NULL;
}

/* The loader has no name for the program, and its first argument may be one that was found on PATH. */
static const char *path_of(const struct link_map *object)
{
    static char program[PATH_MAX];
    if (object->l_name[0])
        return object->l_name;
    bool is_started_by_loader = getauxval(AT_BASE) == 0; /* then /proc names the loader */
    if (is_started_by_loader || readlink("/proc/self/exe", program, sizeof program - 1) <= 0)
        return program_invocation_name;
    return program;
}

/* People paste the command, so it is offered only if a shell would take the path as it is. */
static void describe_offset(const char *path, unsigned long offset, char *text, size_t room)
{
    if (strpbrk(path, " \t\n!\"#$&'()*;<>?[\\]^`{|}~"))
        snprintf(text, room, "it was at %#lx in %.300s, for which addr2line names the line", offset, path);
    else
        snprintf(text, room, "`addr2line -f -e %.300s %#lx` names the line", path, offset);
}

/* Unwinding needs a library that would have to be loaded into every rank, so one place has to do. */
static void describe_place(const struct last_words *words, char *text, size_t room)
{
    uint64_t pc = words->registers.pc;
    const struct link_map *object = find_object(pc);
    if (words->signal == SIGSEGV && words->fault_address == pc)
        snprintf(text, room, "it had jumped to %#lx, where there is no code", (unsigned long)pc);
    else if (object)
        describe_offset(path_of(object), pc - object->l_addr, text, room);
    else
        snprintf(text, room, "it was at %#lx, outside the program and its libraries", (unsigned long)pc);
    text_make_printable(text);
}

void obituary_print(const struct last_words *words)
{
    bool is_rank = job.slot && job.slot->pid == getpid();
    if (!is_rank || job.board->agent_pid != 0 || atomic_flag_test_and_set(&job.board->failure.claimed))
        return;
    static char place[400]; /* not on the stack, of which little may be left */
    static char report[1024];
    if (words->code > 0)
        describe_place(words, place, sizeof place);
    else
        snprintf(place, sizeof place, "%s",
                 words->sender ? "another process sent the signal"
                               : "it raised the signal itself, as abort() does");
    const struct signal_cause *known = signal_cause_of(words->signal);
    int length = snprintf(report, sizeof report,
                          "keel: the job failed: rank %d on %.64s was killed by signal %d   [%s]\n"
                          "  detail: %s\n"
                          "  try:    %s; `keel run` would show a backtrace\n",
                          job.rank, job.host, words->signal, known->cause, place, known->cure);
    TEMP_FAILURE_RETRY(write(STDERR_FILENO, report, smaller(length, sizeof report - 1)));
}
