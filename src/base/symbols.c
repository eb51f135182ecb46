#include "base/symbols.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "base/shortage.h"
#include "base/thread.h"

/* From glibc 2.34 on, dlerror() sets errno to the reason that it gives. */
struct error *symbols_failure(const char *file)
{
    errno = 0;
    const char *reason = dlerror();
    const struct shortage *shortage = shortage_of(errno);
    struct error *error = error_new(MPI_ERR_OTHER, "cannot load %.200s: %.400s", file, reason);
    return error_from_shortage(error_cause(error, "missing-shared-library"), shortage);
}

struct error *symbols_load(const char *file, const struct symbol symbols[], size_t count)
{
    sigset_t mask = thread_block_signals();
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    thread_restore_signals(&mask);
    if (!library)
        return symbols_failure(file);
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return symbols_failure(file);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return NULL;
}
