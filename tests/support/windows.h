/* windows.h - windows over every kind of memory, for tests that should hold on all of them. */
#pragma once

#include <string.h>

#include "support/check.h"

enum flavour {
    OVER_MALLOC,
    OVER_ALLOC_MEM,
    OVER_EITHER, /* odd ranks use MPI_Alloc_mem, here and in DYNAMIC */
    ALLOCATED,
    SHARED,
    DYNAMIC,
    FLAVOURS,
};

enum { MOST_MEMBERS = 16 };

/* Displacements count bytes, from a member's `start`. */
struct window {
    MPI_Win win;
    enum flavour flavour;
    bool uses_alloc_mem;
    void *memory;
    MPI_Aint start[MOST_MEMBERS];
};

static inline bool is_on_one_node(MPI_Comm comm)
{
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    bool is_whole = size_of(node) == size_of(comm);
    MPI_Comm_free(&node);
    return is_whole;
}

/* Its memory is zeroed. Across nodes, SHARED stands for ALLOCATED. */
static inline struct window open_window(enum flavour flavour, MPI_Aint bytes, MPI_Comm comm)
{
    struct window window = {.flavour = flavour == SHARED && !is_on_one_node(comm) ? ALLOCATED : flavour};
    CHECK(size_of(comm) <= MOST_MEMBERS);
    bool is_mixed = flavour == OVER_EITHER || flavour == DYNAMIC;
    window.uses_alloc_mem = flavour == OVER_ALLOC_MEM || (is_mixed && rank_in(comm) % 2 == 1);
    if (window.uses_alloc_mem)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &window.memory);
    else if (flavour != ALLOCATED && flavour != SHARED)
        window.memory = malloc(bytes);

    if (window.flavour == ALLOCATED) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &window.memory, &window.win);
    } else if (window.flavour == SHARED) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, comm, &window.memory, &window.win);
    } else if (window.flavour == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window.win);
        MPI_Win_attach(window.win, window.memory, bytes);
    } else {
        MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, comm, &window.win);
    }
    memset(window.memory, 0, bytes);
    MPI_Aint start = flavour == DYNAMIC ? (MPI_Aint)window.memory : 0;
    MPI_Allgather(&start, 1, MPI_AINT, window.start, 1, MPI_AINT, comm);
    return window;
}

/* Returns what MPI_Win_free does. */
static inline int close_window(struct window *window)
{
    int code = MPI_Win_free(&window->win);
    CHECK(window->win == MPI_WIN_NULL);
    if (window->uses_alloc_mem)
        MPI_Free_mem(window->memory);
    else if (window->flavour != ALLOCATED && window->flavour != SHARED)
        free(window->memory);
    return code;
}
