#include "base/sysfs.h"

#include <stdio.h>
#include <stdlib.h>

char *sysfs_read_line(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *line = NULL;
    if (getline(&line, &(size_t){0}, file) <= 0) {
        free(line);
        line = NULL;
    }
    fclose(file);
    return line;
}
