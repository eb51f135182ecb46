#include "boot/crash.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/processor.h"
#include "boot/deathbed.h"
#include "boot/obituary.h"
#include "boot/service.h"

/* Far more than is needed here, because a handler of the program's that asks for SA_ONSTACK may land on it.
 * Untouched pages cost nothing. */
enum { SIGNAL_STACK_BYTES = MIB, GUARD_BYTES = 64 * KIB };

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
enum { CRASH_SIGNAL_COUNT = sizeof crash_signals / sizeof *crash_signals };

static struct sigaction displaced[NSIG];

/* Whether the instruction will raise the signal again when it is run again. */
static bool will_recur(const siginfo_t *info)
{
    bool is_background_error = info->si_signo == SIGBUS && info->si_code == BUS_MCEERR_AO;
    return info->si_code > 0 && info->si_code != SI_KERNEL && !is_background_error;
}

static void on_crash(int signal, siginfo_t *info, void *context)
{
    int interrupted_errno = errno;
    struct last_words words = {.signal = signal, .code = info->si_code};
    if (info->si_code > 0)
        words.fault_address = (uintptr_t)info->si_addr;
    else if (info->si_pid != getpid())
        words.sender = info->si_pid;
    processor_read_context(context, &words.registers);
    deathbed_speak(&words);
    obituary_print(&words);

    sigaction(signal, &displaced[signal], NULL);
    if (!will_recur(info))
        raise(signal); /* it stays blocked until the registers are the program's again */
    errno = interrupted_errno;
}

/* gfortran's prints, and then dies of the same signal. Any other may mean to go on. */
static bool is_always_fatal(const struct sigaction *action)
{
    Dl_info owner;
    if (action->sa_handler == SIG_DFL)
        return true;
    return dladdr((void *)action->sa_handler, &owner) && strstr(owner.dli_fname, "/libgfortran");
}

static void install_handlers(void)
{
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (int i = 0; i < CRASH_SIGNAL_COUNT; i++) {
        int signal = crash_signals[i];
        struct sigaction present;
        if (sigaction(signal, NULL, &present) == 0 && present.sa_sigaction != on_crash &&
            is_always_fatal(&present))
            sigaction(signal, &action, &displaced[signal]);
    }
}

/* Without one, no handler can run when this thread's stack overflows. */
static void provide_signal_stack(void)
{
    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE))
        return;
    char *memory = mmap(NULL, GUARD_BYTES + SIGNAL_STACK_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory != MAP_FAILED &&
        mprotect(memory + GUARD_BYTES, SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
        sigaltstack(&(stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = SIGNAL_STACK_BYTES}, NULL);
}

__attribute__((constructor)) void crash_watch_rank(void)
{
    if (!deathbed_prepare() && !service)
        return;
    provide_signal_stack();
    install_handlers();
}
