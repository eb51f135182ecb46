#include "base/state_folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static struct state_folder folder_under(const char *base, const char *between, const char *name)
{
    struct state_folder folder = {0};
    if (asprintf(&folder.path, "%s%s/%s", base, between, name) < 0)
        memory_required(NULL);
    return folder;
}

struct error *state_folder_locate(const char *name, const char *contents, struct state_folder *folder)
{
    const char *stated = getenv("KEEL_STATE_DIR");
    const char *state_home = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (stated && stated[0]) {
        *folder = folder_under(stated, "", name);
    } else if (state_home && state_home[0] == '/') { /* XDG has a relative path ignored */
        *folder = folder_under(state_home, "/keel", name);
    } else if (home && home[0]) {
        *folder = folder_under(home, "/.local/state/keel", name);
        folder->home_bytes = strlen(home);
    } else {
        return error_cure(error_new(MPI_ERR_IO, "%s has no place, since HOME is not set", contents),
                          "set KEEL_STATE_DIR to a directory");
    }
    return NULL;
}

int state_folder_make(const struct state_folder *folder, mode_t mode)
{
    char *path = folder->path;
    for (char *slash = strchr(path + folder->home_bytes + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU); /* as XDG asks */
        int reason = errno;
        bool exists = access(path, F_OK) == 0;
        *slash = '/';
        if (!exists)
            return reason;
    }
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : errno;
}
