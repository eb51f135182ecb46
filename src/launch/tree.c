#include "launch/tree.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "base/error.h"

const char *tree_root(void)
{
    static char path[PATH_MAX];
    static const char *root;
    if (root)
        return root;
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        error_die(
            error_cure(error_os(MPI_ERR_OTHER, errno, "cannot find where Keel is installed"), "mount /proc"));
    root = dirname(dirname(path));
    return root;
}
