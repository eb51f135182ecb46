#include "launch/planner/loader.h"

#include <errno.h>
#include <fnmatch.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audit/audit.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "launch/format.h"
#include "launch/tree.h"

#define LOADER_TOKEN "@(ORIGIN|LIB|PLATFORM)"

enum { LONGEST_AUDITOR_PATH = 254 };

static const char TLS_TUNABLE[] = "glibc.rtld.optional_static_tls";

static void prepend(struct words *environment, const char *name, const char *entry, char separator)
{
    const char *old = words_get(environment, name);
    char *list = old && *old ? format_string("%s%c%s", entry, separator, old) : memory_string(entry);
    words_set(environment, name, list);
    free(list);
}

static void remove_entries(struct words *environment, const char *name,
                           bool (*is_unwanted)(const char *entry))
{
    const char *old = words_get(environment, name);
    if (!old)
        return;
    char *list = memory_string(old);
    char *kept = NULL;
    for (char *rest = list; rest;) {
        const char *entry = strsep(&rest, ":");
        if (is_unwanted(entry))
            continue;
        char *longer = kept ? format_string("%s:%s", kept, entry) : memory_string(entry);
        free(kept);
        kept = longer;
    }
    if (kept)
        words_set(environment, name, kept);
    else
        words_unset(environment, name);
    free(kept);
    free(list);
}

static bool is_idle_or_keels_auditor(const char *entry)
{
    return entry[0] == '\0' || fnmatch("*/" AUDIT_LIBRARY, entry, 0) == 0;
}

static bool holds_keels_libraries(const char *folder)
{
    char *auditor = format_string("%s/" AUDIT_LIBRARY, folder);
    bool holds = access(auditor, F_OK) == 0;
    free(auditor);
    return holds;
}

void loader_leave_alone(struct words *environment)
{
    remove_entries(environment, "LD_AUDIT", is_idle_or_keels_auditor);
    remove_entries(environment, "LD_LIBRARY_PATH", holds_keels_libraries);
}

/* With an auditor, the loader fixes the size of thread-local storage before it has seen the program's
 * libraries, so room must be kept for them: a little for an allocator such as jemalloc, 55 KiB for
 * LeakSanitizer, most of a MiB for ThreadSanitizer. But the room comes out of every thread's stack, and
 * Java's and Slurm's threads cannot start without that MiB. So each program gets what it may need and no
 * more. */
static int thread_storage_for(const struct words *environment, struct linkage linkage)
{
    const char *preloaded = words_get(environment, "LD_PRELOAD");
    if (linkage.needs_sanitizer || words_get(environment, "TSAN_OPTIONS") ||
        (preloaded && strstr(preloaded, "tsan")))
        return MIB;
    return linkage.needs_mpi && !preloaded ? 8 * KIB : 64 * KIB;
}

static void reserve_thread_storage(struct words *environment, struct linkage linkage)
{
    const char *tunables = words_get(environment, "GLIBC_TUNABLES");
    if (tunables && strstr(tunables, TLS_TUNABLE))
        return;
    char *tunable = format_string("%s=%d", TLS_TUNABLE, thread_storage_for(environment, linkage));
    prepend(environment, "GLIBC_TUNABLES", tunable, ':');
    free(tunable);
}

static struct error *add_auditor(struct words *environment, const char *libraries)
{
    char *auditor = format_string("%s/" AUDIT_LIBRARY, libraries);
    struct error *error = NULL;
    if (access(auditor, R_OK) == 0)
        prepend(environment, "LD_AUDIT", auditor, ':');
    else
        error = error_cure(error_os(MPI_ERR_OTHER, errno, "cannot read %.400s", auditor),
                           "keep Keel's bin and lib folders side by side, or install it again");
    free(auditor);
    return error;
}

/* Before glibc 2.35 an auditor slows every library call. One with a longer path is passed over in silence. */
static bool can_audit(void)
{
    return strverscmp(gnu_get_libc_version(), "2.35") >= 0 &&
           strlen(tree_root()) + strlen("/lib/" AUDIT_LIBRARY) <= LONGEST_AUDITOR_PATH;
}

/* The loader's variables have no way to quote. */
static struct error *check_root(void)
{
    const char *separator = strpbrk(tree_root(), can_audit() ? ":" : ":;");
    if (separator)
        return error_cure(error_new(MPI_ERR_OTHER,
                                    "Keel is in %.400s, and the loader takes '%c' for a separator",
                                    tree_root(), *separator),
                          "move it to a folder without one");
    if (fnmatch("*$@(" LOADER_TOKEN "|" LOADER_TOKEN "[!A-Za-z0-9_]*|{" LOADER_TOKEN "}*)", tree_root(),
                FNM_EXTMATCH) == 0)
        return error_cure(error_new(MPI_ERR_OTHER,
                                    "Keel is in %.400s, and the loader replaces $ORIGIN, $LIB and $PLATFORM",
                                    tree_root()),
                          "move it to a folder without these");
    return NULL;
}

struct error *loader_point_at_keel(struct words *environment, struct linkage linkage)
{
    struct error *error = check_root();
    if (error)
        return error;
    remove_entries(environment, "LD_AUDIT", is_idle_or_keels_auditor);
    char *libraries = format_string("%s/lib", tree_root());
    if (!can_audit()) {
        prepend(environment, "LD_LIBRARY_PATH", libraries, ':');
    } else {
        error = add_auditor(environment, libraries);
        reserve_thread_storage(environment, linkage);
        /* With an auditor, the clean-up that valgrind asks of glibc at exit frees blocks that malloc never
         * made, and the program would get the blame. */
        prepend(environment, "VALGRIND_OPTS", "--run-libc-freeres=no", ' ');
    }
    free(libraries);
    return error;
}
