#include "doctor/log/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/memory.h"

struct error *log_source_open(struct log_source *source, const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    source->name = is_input ? "standard input" : path;
    source->damage = NULL;
    int descriptor = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_os(MPI_ERR_IO, errno, "cannot open %s", source->name);
    source->file = gzdopen(descriptor, "rb");
    memory_required(source->file);
    return NULL;
}

/* Read as text, such an archive would pass for the log of a healthy job. */
static struct error *refuse_other_archives(const struct log_source *source)
{
    static const struct {
        const char *magic;
        const char *format;
        const char *reader;
    } archives[] = {
        {"\xfd\x37zXZ", "xz", "xzcat"},
        {"\x28\xb5\x2f\xfd", "zstd", "zstdcat"},
        {"BZh", "bzip2", "bzcat"},
        {"PK\x03\x04", "zip", "unzip -p"},
    };
    for (size_t i = 0; i < COUNT_OF(archives); i++) {
        size_t length = strlen(archives[i].magic);
        if (source->length < length || memcmp(source->block, archives[i].magic, length) != 0)
            continue;
        struct error *error = error_new(MPI_ERR_IO, "%s is compressed with %s, and only gzip is read",
                                        source->name, archives[i].format);
        return error_cure(error, "%s FILE | keel explain", archives[i].reader);
    }
    return NULL;
}

struct error *log_source_read(struct log_source *source)
{
    source->length = 0;
    if (source->damage)
        return NULL;

    /* On meeting damage, gzread() does not say how much it had inflated by then. The whole block is passed
     * on, and the NULs that remain in it are cleaned away like any others. */
    if (!gzdirect(source->file))
        memset(source->block, 0, LOG_BLOCK);
    bool is_first = gztell(source->file) == 0;
    int length = gzread(source->file, source->block, LOG_BLOCK);
    int number = errno;
    int status;
    gzerror(source->file, &status);
    if (status == Z_ERRNO || status == Z_MEM_ERROR)
        return error_os(MPI_ERR_IO, number, "cannot read %s", source->name);

    if (status == Z_BUF_ERROR && length == 0)
        source->damage = "the archive is cut short, and was read as far as it goes";
    else if (status != Z_OK && status != Z_BUF_ERROR)
        source->damage = "the archive is damaged, and was read up to the damage";
    source->length = status == Z_DATA_ERROR ? LOG_BLOCK : (size_t)(length > 0 ? length : 0);
    return is_first ? refuse_other_archives(source) : NULL;
}

void log_source_close(struct log_source *source)
{
    gzclose_r(source->file);
}
