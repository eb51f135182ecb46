#include "base/shortage.h"

#include <errno.h>
#include <stddef.h>

#include "base/error.h"

const struct shortage shortages[SHORTAGE_KINDS] = {
    [SHORTAGE_OF_MEMORY] = {"memory", "allocation-failed",
                            "fewer ranks per node, more memory, or a higher `ulimit -v`"},
    [SHORTAGE_OF_OWN_FILES] = {"a file descriptor", "too-many-open-files",
                               "raise the limit on open files (ulimit -n), or keep fewer open"},
    [SHORTAGE_OF_NODE_FILES] = {"a file descriptor", "too-many-open-files",
                                "fewer ranks per node, or have the site raise fs.file-max"},
    [SHORTAGE_OF_TASKS] = {"a process or thread", "thread-limit",
                           "fewer ranks, or a higher `ulimit -u` or container limit on processes"},
    [SHORTAGE_OF_DISK] = {"disk space", "disk-full",
                          "free some space or quota there, or write to another file system"},
};

const struct shortage *shortage_of(int number)
{
    switch (number) {
    case ENOMEM:
        return &shortages[SHORTAGE_OF_MEMORY];
    case EMFILE:
        return &shortages[SHORTAGE_OF_OWN_FILES];
    case ENFILE:
        return &shortages[SHORTAGE_OF_NODE_FILES];
    case ENOSPC:
    case EDQUOT:
        return &shortages[SHORTAGE_OF_DISK];
    default:
        return NULL;
    }
}

void shortage_is_fatal(int number, const char *what)
{
    if (shortage_of(number))
        error_die(error_os(MPI_ERR_OTHER, number, "cannot read %.400s", what));
}
