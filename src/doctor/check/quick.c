#include "doctor/check/quick.h"

#include <stdbool.h>
#include <string.h>
#include <sys/statvfs.h>

#include "doctor/check/clocks.h"

static const struct fault FULL_DIRECTORY = {SEVERITY_WARNING, "tmpdir-unusable",
                                            "clear it, or set TMPDIR to another"};
static const struct fault FULL_TMP = {SEVERITY_BAD, "tmpdir-unusable",
                                      "clear the directory, or keep jobs off the node"};

/* Some file systems count neither blocks nor files, and a read-only one is full by design. */
static bool is_full(const char *directory)
{
    struct statvfs space;
    if (statvfs(directory, &space) != 0 || (space.f_flag & ST_RDONLY))
        return false;
    return (space.f_blocks > 0 && space.f_bavail == 0) || (space.f_files > 0 && space.f_favail == 0);
}

void quick_check(const char *temporary_directory, struct findings *findings)
{
    struct clock_facts clocks[CLOCK_KINDS];
    clocks_measure(clocks);
    clocks_judge(clocks, findings);

    /* Any other directory may be one that all nodes share. */
    const char *directory = temporary_directory && temporary_directory[0] ? temporary_directory : "/tmp";
    const struct fault *fault = strcmp(directory, "/tmp") == 0 ? &FULL_TMP : &FULL_DIRECTORY;
    if (is_full(directory))
        findings_add(findings, fault, "room for a file", "the temporary directory %s is full", directory);
}
