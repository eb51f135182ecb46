#include "tracer/sample.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/processor.h"

enum {
    COPIED_STACK_BYTES = 60 * KIB, /* a record must be under 64 KiB */
    RING_BYTES = 128 * KIB,
    PERIOD_NANOSECONDS = 100000,
    RUN_MILLISECONDS = 100, /* for the thread to get a core */
};

static int open_in_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY);
}

static bool read_live_word(uint64_t address, uint64_t *word, void *memory_fd)
{
    return pread(*(int *)memory_fd, word, sizeof *word, (off_t)address) == sizeof *word;
}

/* The file says "running", or ends with the stack pointer and the program counter. */
static bool read_resting_place(pid_t pid, struct registers *registers)
{
    char line[256] = "";
    int fd = open_in_proc(pid, "syscall");
    if (fd < 0)
        return false;
    char *last = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ' ') : NULL;
    close(fd);
    char *last_but_one = last ? memrchr(line, ' ', last - line) : NULL;
    if (!last_but_one)
        return false;
    registers->numbered[processor.stack_pointer] = strtoull(last_but_one, NULL, 16);
    registers->pc = strtoull(last, NULL, 16);
    return true;
}

static bool sample_resting(Dwfl *process, pid_t pid, struct stack *stack)
{
    struct stack_source source = {.has_only_stack_pointer = true, .read_word = read_live_word};
    if (!read_resting_place(pid, &source.registers))
        return false;
    int memory_fd = open_in_proc(pid, "mem");
    if (memory_fd < 0)
        return false;
    source.context = &memory_fd;
    process_unwind(process, &source, stack);
    close(memory_fd);

    struct registers after = {0};
    if (!read_resting_place(pid, &after) || memcmp(&after, &source.registers, sizeof after) != 0)
        stack->depth = 0; /* it woke, and the stack may have changed under the unwinder */
    return true;
}

struct stack_copy {
    uint64_t address, bytes;
    const char *data;
};

static bool read_copied_word(uint64_t address, uint64_t *word, void *context)
{
    const struct stack_copy *copy = context;
    if (address < copy->address || address - copy->address + sizeof *word > copy->bytes)
        return false;
    memcpy(word, copy->data + (address - copy->address), sizeof *word);
    return true;
}

static uint64_t wanted_registers(void)
{
    uint64_t mask = 0;
    for (int i = 0; i <= processor.register_count; i++)
        mask |= UINT64_C(1) << processor.perf_numbers[i];
    return mask;
}

/* The values come in the order of the mask's bits. */
static uint64_t sampled_register(const uint64_t *values, int index)
{
    uint64_t lower_bits = (UINT64_C(1) << processor.perf_numbers[index]) - 1;
    return values[__builtin_popcountll(wanted_registers() & lower_bits)];
}

/* The record holds an ABI, the registers, the room for the stack, the stack, and how much of it is valid. */
static void unwind_record(Dwfl *process, const struct perf_event_header *record, struct stack *stack)
{
    const uint64_t *fields = (const uint64_t *)(record + 1);
    if (record->type != PERF_RECORD_SAMPLE || fields[0] != PERF_SAMPLE_REGS_ABI_64)
        return;
    const uint64_t *values = fields + 1;
    const uint64_t *room = values + processor.register_count + 1;
    struct stack_copy copy = {.address = sampled_register(values, processor.stack_pointer),
                              .bytes = *room ? room[1 + *room / sizeof *room] : 0,
                              .data = (const char *)(room + 1)};
    struct stack_source source = {.read_word = read_copied_word, .context = &copy};
    for (int i = 0; i < processor.register_count; i++)
        source.registers.numbered[i] = sampled_register(values, i);
    source.registers.pc = sampled_register(values, processor.register_count);
    process_unwind(process, &source, stack);
}

static void sample_running(Dwfl *process, pid_t pid, struct stack *stack)
{
    struct perf_event_attr timer = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof timer,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = PERIOD_NANOSECONDS,
                                    .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = wanted_registers(),
                                    .sample_stack_user = COPIED_STACK_BYTES,
                                    .wakeup_events = 1,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
    int fd = (int)syscall(SYS_perf_event_open, &timer, pid, -1, -1, 0);
    if (fd < 0)
        return;
    size_t page = getpagesize();
    char *ring = mmap(NULL, page + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED) {
        struct pollfd sampled = {.fd = fd, .events = POLLIN};
        ioctl(fd, PERF_EVENT_IOC_REFRESH, 1); /* one sample, and no more */
        if (poll(&sampled, 1, RUN_MILLISECONDS) > 0)
            unwind_record(process, (const struct perf_event_header *)(ring + page), stack);
        munmap(ring, page + RING_BYTES);
    }
    close(fd);
}

void sample_stack(Dwfl *process, pid_t pid, struct stack *stack)
{
    if (!sample_resting(process, pid, stack))
        sample_running(process, pid, stack);
}
