/* The examiner, which `keel check` runs as a job with one rank on each node: examiner WORKING_DIRECTORY.
 *
 * It prints each stage as it is reached, so that a node that hangs or dies shows where. What needs no network
 * comes before MPI_Init, and so is known even if the network is broken.
 */
#include <mpi.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "examiner/examiner.h"

enum { BRACKETS = 8 };

/* The real-time clock less the monotonic one. Being preempted between the readings only lowers it. */
static int64_t clock_difference(void)
{
    int64_t difference = INT64_MIN;
    for (int i = 0; i < BRACKETS; i++) {
        int64_t real = clocks_read(CLOCK_REALTIME);
        difference = larger(difference, real - clock_now());
    }
    return difference;
}

static void measure_node(struct exam *exam, const char *working_directory)
{
    int64_t difference = clock_difference();
    struct cpus cpus;
    inventory_take(exam, &cpus);
    load_measure(exam, &cpus);
    clocks_measure(exam->clocks);
    processors_measure(exam, &cpus);
    exam->clock_jump = llabs(clock_difference() - difference);

    const char *temporary = getenv("TMPDIR");
    exam->working_error = directory_try(working_directory);
    exam->temporary_error = directory_try(temporary && temporary[0] ? temporary : "/tmp");
}

static void reach(struct exam *exam, int node, enum exam_stage stage)
{
    exam->stage = stage;
    exam_print_stage(exam, node, stdout);
}

int main(int count, char **words)
{
    const char *rank = getenv("PMI_RANK");
    if (count != 2 || !rank) {
        fputs("This program is a part of `keel check`, which starts it.\n", stderr);
        return 2;
    }
    int node = (int)strtol(rank, NULL, 10);
    struct exam exam = {0};
    reach(&exam, node, EXAM_BEGUN);
    measure_node(&exam, words[1]);
    reach(&exam, node, EXAM_MEASURED);
    MPI_Init(NULL, NULL);
    reach(&exam, node, EXAM_JOINED);
    fabric_measure(&exam);
    reach(&exam, node, EXAM_DONE);
    fabric_see_callers_off();
    MPI_Finalize();
    return 0;
}
