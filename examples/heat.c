/* heat.c - a halo-exchange solver that checks its answer.
 *
 * Solves -laplace(u) = f on the unit square, with u = 0 on its edge, by conjugate gradients. Each rank holds
 * a band of rows and swaps its outer ones with its neighbours. f is made so that the answer is known.
 *
 *     mpicc -O2 heat.c -o heat -lm && keel run -n 4 ./heat
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 256, WIDTH = POINTS + 2, MOST_STEPS = 5000 };

static const double SPACING = 1.0 / (POINTS + 1);

/* Rows 1 to `rows` are this rank's. The rows and columns around them are halo, or the square's edge. */
typedef double (*field)[WIDTH];
static int first_row, rows, above, below;

static field new_field(void)
{
    field values = calloc(rows + 2, sizeof *values);
    if (!values)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return values;
}

static double known_answer(int row, int column)
{
    double y = (first_row + row) * SPACING;
    double x = column * SPACING;
    return 16 * x * (1 - x) * y * (1 - y);
}

static double heat_source(int row, int column)
{
    double y = (first_row + row) * SPACING;
    double x = column * SPACING;
    return 32 * (x * (1 - x) + y * (1 - y));
}

static void exchange_halos(field u)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(u[0], WIDTH, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(u[rows + 1], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(u[1], WIDTH, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(u[rows], WIDTH, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

static void apply_operator(field u, field result)
{
    exchange_halos(u);
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= POINTS; j++)
            result[i][j] =
                (4 * u[i][j] - u[i - 1][j] - u[i + 1][j] - u[i][j - 1] - u[i][j + 1]) / (SPACING * SPACING);
}

static double dot(field a, field b)
{
    double sum = 0;
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= POINTS; j++)
            sum += a[i][j] * b[i][j];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* result = a + factor * b */
static void combine(field result, field a, double factor, field b)
{
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= POINTS; j++)
            result[i][j] = a[i][j] + factor * b[i][j];
}

/* Returns the number of steps. */
static int solve(field u)
{
    field residual = new_field();
    field direction = new_field();
    field change = new_field();
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= POINTS; j++)
            residual[i][j] = direction[i][j] = heat_source(i, j);

    int steps = 0;
    for (double norm = dot(residual, residual); norm > 1e-14 && steps < MOST_STEPS; steps++) {
        apply_operator(direction, change);
        double length = norm / dot(direction, change);
        combine(u, u, length, direction);
        combine(residual, residual, -length, change);
        double old_norm = norm;
        norm = dot(residual, residual);
        combine(direction, residual, norm / old_norm, direction);
    }
    free(residual);
    free(direction);
    free(change);
    return steps;
}

static double largest_error(field u)
{
    double error = 0;
    for (int i = 1; i <= rows; i++)
        for (int j = 1; j <= POINTS; j++)
            error = isfinite(u[i][j]) ? fmax(error, fabs(u[i][j] - known_answer(i, j))) : INFINITY;
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return error;
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int bands = size < POINTS ? size : POINTS;
    first_row = rank * POINTS / bands;
    rows = rank < bands ? (rank + 1) * POINTS / bands - first_row : 0;
    above = rank > 0 && rank < bands ? rank - 1 : MPI_PROC_NULL;
    below = rank + 1 < bands ? rank + 1 : MPI_PROC_NULL;

    field u = new_field();
    double start = MPI_Wtime();
    int steps = solve(u);
    double seconds = MPI_Wtime() - start;
    double error = largest_error(u);
    int is_right = error < 1e-9;
    if (rank == 0)
        printf("heat: %d x %d points on %d ranks, %d steps in %.2f s, largest error %.1e: %s\n", POINTS,
               POINTS, size, steps, seconds, error, is_right ? "correct" : "WRONG");
    free(u);
    MPI_Finalize();
    return !is_right;
}
