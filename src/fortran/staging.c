#include "fortran/staging.h"

#include <stdlib.h>

#include "api/mpich/languages.h"

enum { MOST_BUFFERS = 2 };

struct staged_sections {
    struct staging staging;
    int count;
    struct section sections[MOST_BUFFERS];
};

static void for_each(struct staging *staging, void (*action)(struct section *section))
{
    struct staged_sections *staged = (struct staged_sections *)staging;
    for (int i = 0; i < staged->count; i++)
        action(&staged->sections[i]);
}

static void copy_in(struct staging *staging)
{
    for_each(staging, section_copy_in);
}

static void copy_out(struct staging *staging)
{
    for_each(staging, section_copy_changes_out);
}

static void release(struct staging *staging)
{
    for_each(staging, section_finish);
    free(staging);
}

static void take(struct staged_sections *staged, struct section *section)
{
    if (!section || section->manner != SECTION_STAGED)
        return;
    staged->sections[staged->count++] = *section;
    section->manner = SECTION_IN_PLACE;
}

void staging_attach(MPI_Request request, struct section *first, struct section *second)
{
    struct staged_sections *staged = allocate(1, sizeof *staged);
    staged->staging = (struct staging){copy_in, copy_out, release};
    take(staged, first);
    take(staged, second);
    keel_stage_request(request, &staged->staging);
}
