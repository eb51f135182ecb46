#include "tracer/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/processor.h"

/* A rank in a container has files of its own under the names that its map shows. */
static int find_object(Dwfl_Module *module, void **pid, const char *name, Dwarf_Addr base, char **path,
                       Elf **elf)
{
    char as_process_sees_it[PATH_MAX];
    snprintf(as_process_sees_it, sizeof as_process_sees_it, "/proc/%d/root%s", (int)(intptr_t)*pid, name);
    int fd = name[0] == '/' ? open(as_process_sees_it, O_RDONLY | O_NONBLOCK) : -1;
    if (fd < 0)
        return dwfl_linux_proc_find_elf(module, pid, name, base, path, elf);
    *path = memory_string(name);
    return fd;
}

static int note_owner(Dwfl_Module *module, void **owner, const char *name, Dwarf_Addr base, void *pid)
{
    *owner = pid;
    return DWARF_CB_OK;
}

Dwfl *process_open(pid_t pid)
{
    static const Dwfl_Callbacks finders = {.find_elf = find_object,
                                           .find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *process = dwfl_begin(&finders);
    memory_required(process);
    if (dwfl_linux_proc_report(process, pid) != 0 || dwfl_report_end(process, NULL, NULL) != 0) {
        dwfl_end(process);
        return NULL;
    }
    dwfl_getmodules(process, note_owner, (void *)(intptr_t)pid, 0);
    return process;
}

/* libdw wants threads, and is shown one. */
enum { ONLY_THREAD = 1 };

static pid_t next_thread(Dwfl *process, void *source, void **thread_source)
{
    bool is_first = *thread_source == NULL;
    *thread_source = source;
    return is_first ? ONLY_THREAD : 0;
}

static bool read_memory(Dwfl *process, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    const struct stack_source *source = context;
    if (!source->read_word(address, word, source->context))
        return false;
    *word &= processor.address_bits;
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct stack_source *source = context;
    int first = source->has_only_stack_pointer ? processor.stack_pointer : 0;
    int count = source->has_only_stack_pointer ? 1 : processor.register_count;
    dwfl_thread_state_register_pc(thread, source->registers.pc);
    return dwfl_thread_state_registers(thread, first, count, &source->registers.numbered[first]);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct stack *stack = context;
    Dwarf_Addr pc = 0;
    bool is_exact = false; /* as opposed to a return address */
    if (!dwfl_frame_pc(frame, &pc, &is_exact))
        return DWARF_CB_ABORT;
    if (is_exact)
        stack->interrupted = stack->depth;
    stack->addresses[stack->depth++] = is_exact ? pc : pc - 1;
    return stack->depth < DEEPEST_STACK ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void process_unwind(Dwfl *process, const struct stack_source *source, struct stack *stack)
{
    static const Dwfl_Thread_Callbacks thread = {
        .next_thread = next_thread, .memory_read = read_memory, .set_initial_registers = set_registers};
    int depth_before = stack->depth;
    if (dwfl_attach_state(process, NULL, ONLY_THREAD, &thread, (void *)source))
        dwfl_getthread_frames(process, ONLY_THREAD, take_frame, stack);
    if (stack->depth == depth_before)
        stack->addresses[stack->depth++] = source->registers.pc;
}
