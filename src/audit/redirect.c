/* Answers the loader's search for an MPICH-family or standard-ABI library with Keel's. */
#include <link.h>
#include <linux/limits.h>

#include "audit/audit.h"
#include "audit/bare.h"

static char mpich_library[PATH_MAX];
static char standard_library[PATH_MAX];
static char fortran_library[PATH_MAX];

static void join_path(char path[PATH_MAX], const char *folder, const char *folder_end, const char *name)
{
    if (folder_end - folder >= PATH_MAX - NAME_MAX)
        return;
    while (folder < folder_end)
        *path++ = *folder++;
    while (*name)
        *path++ = *name++;
}

static void find_own_entry(const char *list)
{
    const char *entry = list;
    for (const char *at = list; *at; at++) {
        const char *rest = after_prefix(at, AUDIT_LIBRARY);
        if (rest && (*rest == ':' || *rest == '\0')) {
            join_path(mpich_library, entry, at, "libmpi.so.12");
            join_path(standard_library, entry, at, "libmpi_abi.so.1");
            join_path(fortran_library, entry, at, "libmpifort.so.12");
            return;
        }
        if (*at == ':')
            entry = at + 1;
    }
}

/* The loader passes constructors the environment, and LD_AUDIT there holds this library's own path. */
__attribute__((constructor)) static void find_tree(int count, char **arguments, char **environment)
{
    for (; *environment; environment++) {
        const char *list = after_prefix(*environment, "LD_AUDIT=");
        if (list)
            find_own_entry(list);
    }
}

/* Cray has a name for each compiler, such as libmpi_gnu_123.so.12. The Fortran and C++ libraries have no '_'
 * at that place, and Open MPI's have other numbers. */
static bool is_mpich_name(const char *name)
{
    const char *rest = after_prefix(name, "libmpich");
    if (!rest)
        rest = after_prefix(name, "libmpi");
    if (!rest)
        return false;
    if (*rest == '_') {
        while (*rest && *rest != '.')
            rest++;
    }
    const char *version_end = after_prefix(rest, ".so.12");
    return version_end && (*version_end == '\0' || *version_end == '.');
}

static bool was_built_by_gfortran(const struct link_map *object)
{
    const char *names = dynamic_table(object, DT_STRTAB);
    for (const ElfW(Dyn) *entry = object->l_ld; names && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && after_prefix(names + entry->d_un.d_val, "libgfortran"))
            return true;
    }
    return false;
}

/* Other compilers' modules have other symbols, and need their vendor's library, which may have the same name.
 */
static bool is_gfortrans(const char *name, const struct link_map *asker)
{
    return is_equal(name, "libmpichfort.so.12") || after_prefix(name, "libmpifort_gnu_") ||
           (is_equal(name, "libmpifort.so.12") && was_built_by_gfortran(asker));
}

LOADER_HOOK unsigned int la_version(unsigned int version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

LOADER_HOOK char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    if (flag == LA_SER_ORIG && mpich_library[0]) {
        if (is_mpich_name(file_name(name)))
            return mpich_library;
        if (is_equal(file_name(name), "libmpi_abi.so.1"))
            return standard_library;
        if (KEEL_HAS_FORTRAN && is_gfortrans(file_name(name), (const struct link_map *)*cookie))
            return fortran_library;
    }
    return (char *)name;
}
