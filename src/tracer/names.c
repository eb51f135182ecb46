#include "tracer/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Of the Itanium C++ ABI, whose header is for C++ only. */
char *demangle(const char *symbol, char *buffer, size_t *length, int *status) __asm__("__cxa_demangle");

static const char MODULE_MARK[] = "_MOD_"; /* gfortran's: __module_MOD_procedure */

static bool is_of_cxx(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0;
}

static bool is_of_module(const char *symbol)
{
    return strncmp(symbol, "__", 2) == 0 && strstr(symbol + 2, MODULE_MARK);
}

bool names_is_qualified(const char *symbol)
{
    return is_of_cxx(symbol) || is_of_module(symbol);
}

static void cut_parameters(char *name)
{
    int depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

void names_make_readable(const char *symbol, char *name, size_t room)
{
    char *bare = memory_string(symbol);
    bare[strcspn(bare, ".@")] = '\0'; /* as in solve.constprop.0 and abort@@GLIBC_2.2.5 */
    char *demangled = is_of_cxx(bare) ? demangle(bare, NULL, NULL, NULL) : NULL;
    if (demangled) {
        cut_parameters(demangled);
        snprintf(name, room, "%s", demangled);
    } else if (is_of_module(bare)) {
        const char *module = bare + 2;
        const char *mark = strstr(module, MODULE_MARK);
        snprintf(name, room, "%.*s::%s", (int)(mark - module), module, mark + strlen(MODULE_MARK));
    } else {
        snprintf(name, room, "%s", bare);
    }
    free(demangled);
    free(bare);
}
