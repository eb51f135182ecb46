/* members.h - how the members of a new window learn of each other, and agree on how to reach each other. */
#pragma once

#include "mpi/window/state.h"

/* Collective over `parent`. This process's target is filled in already, unless it brings a `failure`, which
 * is taken over. Fills in the others, `is_near` and the communicator, and opens the server if there is to be
 * one. It fails at all members or at none. */
struct error *members_meet(struct win *win, struct comm *parent, struct error *failure);

/* Returns once every live member has called it. */
struct error *members_part(struct win *win);
