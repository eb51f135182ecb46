#include "launch/tree.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "base/memory.h"

const char *tree_program(void)
{
    static char path[PATH_MAX];
    if (!path[0] && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        error_die(
            error_cure(error_os(MPI_ERR_OTHER, errno, "cannot find where Keel is installed"), "mount /proc"));
    return path;
}

const char *tree_root(void)
{
    static const char *root;
    if (!root)
        root = dirname(dirname(memory_string(tree_program())));
    return root;
}
