#include "base/sysfs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/shortage.h"

char *sysfs_read_line(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        shortage_is_fatal(errno, path);
        return NULL;
    }
    char *line = NULL;
    errno = 0;
    if (getline(&line, &(size_t){0}, file) <= 0) {
        shortage_is_fatal(errno, path);
        free(line);
        line = NULL;
    }
    fclose(file);
    return line;
}

char *sysfs_read_boot_id(void)
{
    return sysfs_read_line("/proc/sys/kernel/random/boot_id");
}
