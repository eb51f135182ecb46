#include "launch/planner/executable.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/shortage.h"
#include "launch/format.h"
#include "launch/planner/libraries.h"

struct search {
    const char *name;
    char *found;
    char *unrunnable; /* the first match that is a folder or lacks permission */
};

static void look_in(struct search *search, const char *directory, const char *folder)
{
    if (search->found)
        return;
    char *path = NULL;
    if (search->name[0] == '/')
        path = memory_string(search->name);
    else if (folder[0] == '/')
        path = format_string("%s/%s", folder, search->name);
    else
        path = format_string("%s/%s%s%s", directory, folder, folder[0] ? "/" : "", search->name);

    struct stat file;
    bool is_on_path = folder[0] && search->name[0] != '/';
    bool exists = stat(path, &file) == 0 && !(is_on_path && S_ISDIR(file.st_mode));
    if (exists && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
        search->found = path;
    else if (exists && !search->unrunnable)
        search->unrunnable = path;
    else
        free(path);
}

/* A slip in the command line often leaves a word that is no program where the program should stand. */
static const char *cure_for_name(const char *name)
{
    static const struct {
        const char *pattern, *cure;
    } slips[] = {
        {"@(\u2013|\u2014|\u2212)*", "type the flag again: it has a long dash, as text from a document may"},
        {"+([0-9])", "write the number of ranks as -n N, and see that each earlier flag has its value"},
        {"+([A-Za-z0-9_])=*", "set a variable with --env NAME=VALUE"},
        {"*:", "put a space on both sides of the ':' between programs"},
        {"* *", "if these are a program and its arguments, leave the quotes out"},
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        if (fnmatch(slips[i].pattern, name, FNM_EXTMATCH) == 0)
            return slips[i].cure;
    }
    return "check the name, or give the program's full path";
}

static const char *cure_for_file(const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return "it is a directory; name the program itself";
    if (fnmatch("*.@(c|cc|cpp|cxx|f|f90)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return "compile it first, with mpicc, mpicxx or mpifort";
    return "`chmod +x` it, or put its interpreter before it";
}

static struct error *explain(const struct search *search, const char *directory)
{
    struct error *error = NULL;
    if (search->unrunnable)
        error = error_cure(error_new(MPI_ERR_ACCESS, "%.400s is not an executable file", search->unrunnable),
                           "%s", cure_for_file(search->unrunnable));
    else if (search->name[0] == '/')
        error = error_cure(error_new(MPI_ERR_NO_SUCH_FILE, "there is no program %.400s", search->name),
                           "check the path, and that the program has been built");
    else
        error = error_cure(error_new(MPI_ERR_NO_SUCH_FILE, "there is no program '%.200s' in %.300s%s",
                                     search->name, directory, strchr(search->name, '/') ? "" : " or on PATH"),
                           "%s", cure_for_name(search->name));
    return error_cause(error, "executable-not-found");
}

struct error *executable_find(const char *name, const char *search_path, const char *directory, char **path)
{
    struct search search = {.name = name};
    char *folders = memory_string(search_path);
    for (char *rest = strchr(name, '/') ? NULL : folders; rest;)
        look_in(&search, directory, strsep(&rest, ":"));
    free(folders);
    look_in(&search, directory, "");
    char *own_directory = getcwd(NULL, 0);
    if (own_directory)
        look_in(&search, own_directory, "");
    free(own_directory);

    *path = search.found;
    struct error *error = search.found ? NULL : explain(&search, directory);
    free(search.unrunnable);
    return error;
}

static bool matches(const char *pattern, const char *library)
{
    return fnmatch(pattern, basename(library), 0) == 0;
}

static void note_library(struct linkage *linkage, const char *library)
{
    linkage->needs_mpi |= matches("libmpi*.so*", library);
    /* The C library of Open MPI 2 is number 20, and that of its versions 3 to 5 is number 40. */
    linkage->needs_open_mpi |= matches("libmpi.so.[24]0", library) || matches("libmpi_mpifh.so*", library) ||
                               matches("libmpi_usempi*", library);
    linkage->needs_sanitizer |= matches("lib*san.so*", library) || matches("libclang_rt.*", library);
    linkage->needs_more_than_libc |= !matches("lib[cm].so*", library) && !matches("ld-*", library);
}

static void note_libraries(struct linkage *linkage, Elf *elf)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC)
            continue;
        Elf_Data *entries = elf_getdata(section, NULL);
        GElf_Dyn entry;
        for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
            const char *library = elf_strptr(elf, header.sh_link, entry.d_un.d_val);
            if (entry.d_tag == DT_NEEDED && library)
                note_library(linkage, library);
        }
    }
}

static void note_loader(struct linkage *linkage, Elf *elf)
{
    linkage->is_static = true;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_INTERP)
            continue;
        linkage->is_static = false;
        Elf_Data *name = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        if (name && name->d_size < sizeof linkage->loader)
            memcpy(linkage->loader, name->d_buf, name->d_size);
    }
}

struct linkage executable_inspect(const char *path)
{
    struct linkage linkage = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        shortage_is_fatal(errno, path);
        return linkage;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_ELF) {
        note_loader(&linkage, elf);
        note_libraries(&linkage, elf);
    }
    elf_end(elf);
    close(fd);
    return linkage;
}

bool executable_reaches_open_mpi(const char *path, const struct linkage *linkage,
                                 const struct words *environment)
{
    if (linkage->needs_mpi || !linkage->needs_more_than_libc)
        return linkage->needs_open_mpi;
    struct linkage whole = {0};
    struct words libraries = libraries_list(linkage->loader, path, environment);
    for (const char *name = words_next(&libraries, NULL); name; name = words_next(&libraries, name))
        note_library(&whole, name);
    words_clear(&libraries);
    return whole.needs_open_mpi;
}
