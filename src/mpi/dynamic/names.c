#include "mpi/dynamic/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/random_name.h"
#include "base/state_folder.h"
#include "base/unshared.h"
#include "mpi/dynamic/connect.h"
#include "mpi/world/library.h"

enum { SERVICE_BYTES = 4096, FILE_NAME_BYTES = 40, TEMPORARY_DIGITS = 32 };

/* The bytes of a file that are locked. Whoever replaces a dead entry holds only its claim, so that the entry
 * does not seem to come back to life. */
enum { LOCK_CLAIM, LOCK_LIFE };

/* What a file holds. The service's name ends it. */
struct entry {
    char port[PORT_NAME_BYTES];
    char service[SERVICE_BYTES];
};

struct publication {
    struct list link;
    int folder, file;
    struct entry entry;
};

static struct list publications = {&publications, &publications};

struct file_name {
    char text[FILE_NAME_BYTES];
};

static struct file_name file_name_of(const char *service)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, hash_of_text(service));
    return name;
}

static struct error *trouble(int reason, const char *what)
{
    return error_cure(error_os(MPI_ERR_OTHER, reason, "cannot %s in the folder of published names", what),
                      "set KEEL_STATE_DIR to a directory of your own, on a file system that has locks");
}

/* A port's name is a secret, and a planted one would lead a client to a stranger. */
static struct error *check_privacy(int fd, const char *path)
{
    struct stat folder;
    if (fstat(fd, &folder) == 0 && folder.st_uid == geteuid() && (folder.st_mode & (S_IRWXG | S_IRWXO)) == 0)
        return NULL;
    return error_cure(error_new(MPI_ERR_OTHER, "%.500s is not private to this user", path),
                      "`chmod 700` it, or set KEEL_STATE_DIR to a directory of your own");
}

/* On a network's file system, a signal can interrupt any call. */
static int open_in(int folder, const char *name, int flags)
{
    return (int)TEMP_FAILURE_RETRY(openat(folder, name, flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

static struct error *open_folder(int *fd)
{
    struct state_folder folder;
    struct error *error = state_folder_locate("names", "the folder of published names", &folder);
    if (error)
        return error;
    int reason = state_folder_make(&folder, S_IRWXU);
    *fd = reason == 0 ? open_in(AT_FDCWD, folder.path, O_RDONLY | O_DIRECTORY) : -1;
    if (*fd < 0)
        error = error_cure(error_os(MPI_ERR_OTHER, reason ? reason : errno, "cannot use %.500s", folder.path),
                           "set KEEL_STATE_DIR to a directory of your own");
    else
        error = check_privacy(*fd, folder.path);
    if (error && *fd >= 0)
        close(*fd);
    free(folder.path);
    return error;
}

static struct flock lock_on(int byte)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static bool take_lock(int file, int byte)
{
    struct flock lock = lock_on(byte);
    return TEMP_FAILURE_RETRY(fcntl(file, F_OFD_SETLK, &lock)) == 0;
}

static bool is_in_place(int folder, const char *name, int file)
{
    struct stat named;
    struct stat opened;
    return fstatat(folder, name, &named, 0) == 0 && fstat(file, &opened) == 0 &&
           named.st_ino == opened.st_ino;
}

/* Locks the dead entry in the service's place, or an empty one that it makes. */
static struct error *claim(int folder, const char *service, int *file)
{
    struct file_name name = file_name_of(service);
    for (;;) {
        *file = open_in(folder, name.text, O_RDWR | O_CREAT);
        if (*file < 0)
            return trouble(errno, "make a file");
        int reason = take_lock(*file, LOCK_CLAIM) ? 0 : errno;
        if (reason == 0 && is_in_place(folder, name.text, *file))
            return NULL;
        close(*file);
        if (reason == EAGAIN || reason == EACCES)
            return error_cure(
                error_new(MPI_ERR_SERVICE, "a running process has published the name '%.200s'", service),
                "unpublish it first, or choose another name");
        if (reason != 0)
            return trouble(reason, "lock a file");
    }
}

static struct error *put_in_place(struct publication *publication)
{
    int folder = publication->folder;
    const struct entry *entry = &publication->entry;
    char temporary[FILE_NAME_BYTES] = ".";
    random_name_fill(temporary + 1, TEMPORARY_DIGITS);
    int file = open_in(folder, temporary, O_RDWR | O_CREAT | O_EXCL);
    if (file < 0)
        return trouble(errno, "make a file");
    size_t length = offsetof(struct entry, service) + strlen(entry->service);
    /* Without fsync() another host would not see the contents of a file that stays open. */
    if (take_lock(file, LOCK_CLAIM) && take_lock(file, LOCK_LIFE) &&
        TEMP_FAILURE_RETRY(write(file, entry, length)) == (ssize_t)length &&
        TEMP_FAILURE_RETRY(fsync(file)) == 0 &&
        renameat(folder, temporary, folder, file_name_of(entry->service).text) == 0) {
        publication->file = file;
        unshared_add(file);
        return NULL;
    }
    struct error *error = trouble(errno, "write a file");
    unlinkat(folder, temporary, 0);
    close(file);
    return error;
}

static struct error *enter(struct publication *publication)
{
    struct error *error = open_folder(&publication->folder);
    if (error)
        return error;
    int claimed = -1;
    error = claim(publication->folder, publication->entry.service, &claimed);
    if (!error) {
        error = put_in_place(publication);
        close(claimed);
    }
    if (error)
        close(publication->folder);
    return error;
}

static void withdraw(struct publication *publication)
{
    struct file_name name = file_name_of(publication->entry.service);
    if (is_in_place(publication->folder, name.text, publication->file))
        unlinkat(publication->folder, name.text, 0);
    unshared_close(publication->file);
    close(publication->folder);
    list_remove(&publication->link);
    free(publication);
}

static void withdraw_all(void)
{
    while (!list_is_empty(&publications))
        withdraw(CONTAINER_OF(publications.next, struct publication, link));
}

static struct error *check_length(const char *text, size_t room, int code, const char *what)
{
    if (text[0] != '\0' && strnlen(text, room) < room)
        return NULL;
    return error_new(code, "the name of a %s has from 1 to %zu bytes", what, room - 1);
}

struct error *names_publish(const char *service, const char *port)
{
    static struct finalizer finalizer = {{&finalizer.link, &finalizer.link}, withdraw_all};
    struct error *error = error_first(check_length(service, SERVICE_BYTES, MPI_ERR_SERVICE, "service"),
                                      check_length(port, PORT_NAME_BYTES, MPI_ERR_PORT, "port"));
    if (error)
        return error;
    struct publication *publication = memory_zeroed(1, sizeof *publication);
    memcpy(publication->entry.port, port, strlen(port) + 1);
    memcpy(publication->entry.service, service, strlen(service) + 1);
    error = enter(publication);
    if (error) {
        free(publication);
        return error;
    }
    list_append(&publications, &publication->link);
    if (list_is_empty(&finalizer.link))
        world_at_finalize(&finalizer);
    return NULL;
}

/* Leaves the entry empty if there is no living one. */
static struct error *read_entry(int folder, const char *service, struct entry *entry)
{
    int file = open_in(folder, file_name_of(service).text, O_RDONLY);
    if (file < 0)
        return errno == ENOENT ? NULL : trouble(errno, "open a file");
    struct error *error = NULL;
    struct flock life = lock_on(LOCK_LIFE);
    if (TEMP_FAILURE_RETRY(fcntl(file, F_OFD_GETLK, &life)) != 0)
        error = trouble(errno, "test a lock");
    else if (life.l_type != F_UNLCK && TEMP_FAILURE_RETRY(read(file, entry, sizeof *entry - 1)) < 0)
        error = trouble(errno, "read a file");
    close(file);
    return error;
}

struct error *names_look_up(const char *service, char *port)
{
    int folder = -1;
    struct error *error = check_length(service, SERVICE_BYTES, MPI_ERR_NAME, "service");
    if (!error)
        error = open_folder(&folder);
    if (error)
        return error;
    struct entry entry = {0};
    error = read_entry(folder, service, &entry);
    close(folder);
    if (error)
        return error;
    if (strcmp(entry.service, service) != 0)
        return error_cure(
            error_new(MPI_ERR_NAME, "no running process has published the name '%.200s'", service),
            "start the server first, as the same user and with the same KEEL_STATE_DIR");
    snprintf(port, PORT_NAME_BYTES, "%.*s", PORT_NAME_BYTES - 1, entry.port);
    return NULL;
}

struct error *names_unpublish(const char *service, const char *port)
{
    for (struct list *link = publications.next; link != &publications; link = link->next) {
        struct publication *publication = CONTAINER_OF(link, struct publication, link);
        if (strcmp(publication->entry.service, service) != 0)
            continue;
        if (strcmp(publication->entry.port, port) != 0)
            return error_new(MPI_ERR_SERVICE, "the name '%.200s' is published for another port", service);
        withdraw(publication);
        return NULL;
    }
    return error_new(MPI_ERR_SERVICE, "this process has not published the name '%.200s'", service);
}
