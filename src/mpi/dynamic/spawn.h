/* spawn.h - starting a job from within MPI, and meeting the parents in such a job.
 *
 * The root opens a port and has a launcher start the job (launch/family/family.h), whose ranks connect to the
 * port in MPI_Init. What describes the programs counts at the root only.
 */
#pragma once

#include "mpi/comm/comm.h"

/* `arguments`, each list in it, and each info may be NULL. `asked_count` becomes the number of processes that
 * the root asked for, at every member, also if they cannot start. */
struct error *spawn_multiple(int count, char **commands, char ***arguments, const int *process_counts,
                             struct info **infos, int root, struct comm *comm, struct comm **inter,
                             int *asked_count);
struct error *spawn_one(const char *command, char **arguments, int process_count, struct info *info, int root,
                        struct comm *comm, struct comm **inter, int *asked_count);

/* Part of MPI_Init. It does nothing in a job that was not spawned. */
struct error *spawn_meet_parents(void);

/* NULL in a job that was not spawned, and once the program has freed it. */
void spawn_get_parent(struct comm **parent);
