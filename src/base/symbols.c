#include "base/symbols.h"

#include <dlfcn.h>
#include <string.h>

#include "base/thread.h"

static struct error *loader_error(const char *file)
{
    return error_cause(error_new(MPI_ERR_OTHER, "cannot load %.200s: %.400s", file, dlerror()),
                       "missing-shared-library");
}

struct error *symbols_load(const char *file, const struct symbol symbols[], size_t count)
{
    sigset_t mask = thread_block_signals();
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    thread_restore_signals(&mask);
    if (!library)
        return loader_error(file);
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return loader_error(file);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return NULL;
}
