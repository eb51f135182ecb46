/* aim.c - chooses the process and the requests, and keeps the tally. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "refuser/refuser.h"

enum { DEEPEST_STACK = 12 };

static const struct {
    const char *name;
    int reasons[2]; /* taken in turn, from one first refusal to the next */
} resources[] = {
    [RESOURCE_MEMORY] = {"memory", {ENOMEM, ENOMEM}},
    [RESOURCE_DESCRIPTOR] = {"descriptor", {EMFILE, ENFILE}},
    [RESOURCE_MAPPING] = {"mapping", {ENOMEM, ENOMEM}},
    [RESOURCE_TASK] = {"task", {EAGAIN, EAGAIN}},
    [RESOURCE_DISK] = {"disk", {ENOSPC, EDQUOT}},
};

/* Mapped, so that it holds no descriptor and is up to date however the process ends. */
struct tally {
    _Atomic int64_t requests;
    char stack[2040];
};

static struct tally *tally; /* NULL unless this process is the target */
static enum resource chosen;
static int64_t first, last;
static bool is_rank;
_Thread_local bool is_spared;

void *displaced(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static struct tally *claim_tally(void)
{
    int fd = open(setting("REFUSE_TALLY"), O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return NULL;
    void *file = MAP_FAILED;
    if (ftruncate(fd, sizeof *tally) == 0)
        file = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (file == MAP_FAILED)
        abort();
    close(fd);
    return file;
}

static void spare_child(void)
{
    tally = NULL;
}

void aim_at(const char *name)
{
    if (tally || strcmp(name, setting("REFUSE_IN")) != 0)
        return;
    while (chosen < RESOURCE_DISK && strcmp(resources[chosen].name, setting("REFUSE_WHAT")) != 0)
        chosen++;
    first = strtoll(setting("REFUSE_FIRST"), NULL, 10);
    last = strtoll(setting("REFUSE_LAST"), NULL, 10);
    void *frame = NULL;
    backtrace(&frame, 1); /* its first call loads a library */
    pthread_atfork(NULL, NULL, spare_child);
    tally = claim_tally();
}

/* glibc passes a constructor the arguments of main(). */
__attribute__((constructor)) static void aim_at_start(int count, char **words)
{
    char name[256];
    is_rank = strcmp(program_invocation_short_name, "keel") != 0;
    if (is_rank)
        snprintf(name, sizeof name, "%s:%s", program_invocation_short_name, setting("KEEL_JOB_RANK"));
    else
        snprintf(name, sizeof name, "%s", count > 1 ? words[1] : "");
    aim_at(name);
}

struct place {
    const char *file;
    uintptr_t offset;
};

static struct place place_of(const void *address)
{
    Dl_info object;
    if (!dladdr(address, &object))
        return (struct place){"", 0};
    return (struct place){basename(object.dli_fname), (uintptr_t)address - (uintptr_t)object.dli_fbase};
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_asked_by_mpi(void)
{
    void *frames[DEEPEST_STACK];
    int depth = backtrace(frames, DEEPEST_STACK);
    for (int i = 0; i < depth; i++) {
        const char *file = place_of(frames[i]).file;
        if (!begins_with(file, "refuser.") && !begins_with(file, "libc."))
            return begins_with(file, "libmpi");
    }
    return false;
}

static void note_stack(void)
{
    void *frames[DEEPEST_STACK];
    int depth = backtrace(frames, DEEPEST_STACK);
    for (int i = 0; i < depth; i++) {
        struct place place = place_of(frames[i]);
        size_t used = strlen(tally->stack);
        if (!begins_with(place.file, "refuser."))
            snprintf(tally->stack + used, sizeof tally->stack - used, "%s+%#jx ", place.file,
                     (uintmax_t)place.offset - 1);
    }
}

bool is_refused(enum resource resource)
{
    if (!tally || resource != chosen || is_spared)
        return false;
    int reason = errno;
    is_spared = true;
    int64_t number = !is_rank || is_asked_by_mpi() ? ++tally->requests : -1;
    if (number == first)
        note_stack();
    is_spared = false;
    bool is_due = first > 0 && number >= first && number <= last;
    errno = is_due ? resources[resource].reasons[first % 2] : reason;
    return is_due;
}

bool is_growth_refused(int fd)
{
    struct stat file;
    if (!tally || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    return is_refused(file.st_nlink == 0 ? RESOURCE_MAPPING : RESOURCE_DISK);
}
