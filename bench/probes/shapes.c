/* Steps of typical applications, their computing included.  Usage: shapes [case ...]
 *
 * Each rank has as little data as in a job that has been spread as far as it pays, where the MPI matters
 * most.
 */
#include <math.h>
#include <stdint.h>

#include "timing.h"

/* Jacobi's method on a periodic grid, whose faces are subarray types. */

enum { EDGE = 16, PADDED = EDGE + 2, AXES = 3 };

static struct {
    MPI_Comm comm;
    int neighbours[AXES][2];
    MPI_Datatype faces[AXES][2], ghosts[AXES][2];
    double points[2][PADDED][PADDED][PADDED];
    int turn;
} cube;

static MPI_Datatype plane(int axis, int position)
{
    int sizes[AXES] = {PADDED, PADDED, PADDED};
    int lengths[AXES] = {EDGE, EDGE, EDGE};
    int starts[AXES] = {1, 1, 1};
    lengths[axis] = 1;
    starts[axis] = position;
    MPI_Datatype type;
    MPI_Type_create_subarray(AXES, sizes, lengths, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void prepare_halo(void)
{
    int dimensions[AXES] = {0};
    MPI_Dims_create(size, AXES, dimensions);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, dimensions, (int[]){1, 1, 1}, 0, &cube.comm);
    for (int axis = 0; axis < AXES; axis++) {
        MPI_Cart_shift(cube.comm, axis, 1, &cube.neighbours[axis][0], &cube.neighbours[axis][1]);
        for (int side = 0; side < 2; side++) {
            cube.faces[axis][side] = plane(axis, side ? EDGE : 1);
            cube.ghosts[axis][side] = plane(axis, side ? EDGE + 1 : 0);
        }
    }
}

static void exchange_faces(void *points)
{
    MPI_Request requests[4 * AXES];
    MPI_Status statuses[4 * AXES];
    int count = 0;
    for (int axis = 0; axis < AXES; axis++) {
        for (int side = 0; side < 2; side++) {
            int neighbour = cube.neighbours[axis][side];
            MPI_Irecv(points, 1, cube.ghosts[axis][side], neighbour, 2 * axis + !side, cube.comm,
                      &requests[count++]);
            MPI_Isend(points, 1, cube.faces[axis][side], neighbour, 2 * axis + side, cube.comm,
                      &requests[count++]);
        }
    }
    MPI_Waitall(count, requests, statuses);
}

/* Every point is heated alike, so the field stays even, and a stale ghost shows. */
static void halo(int unused)
{
    (void)unused;
    double(*old)[PADDED][PADDED] = cube.points[cube.turn % 2];
    double(*next)[PADDED][PADDED] = cube.points[++cube.turn % 2];
    exchange_faces(old);
    for (int x = 1; x <= EDGE; x++) {
        for (int y = 1; y <= EDGE; y++) {
            for (int z = 1; z <= EDGE; z++) {
                double sum = old[x - 1][y][z] + old[x + 1][y][z] + old[x][y - 1][z] + old[x][y + 1][z] +
                             old[x][y][z - 1] + old[x][y][z + 1];
                next[x][y][z] = (sum + 2 * old[x][y][z]) * 0.125 + 1;
            }
        }
    }
    check(next[1][1][1] == cube.turn && next[EDGE][EDGE][EDGE] == cube.turn, "halo");
}

/* Conjugate gradients for a five-point operator, on a strip of rows for each rank. */

enum { ROWS = 16, COLUMNS = 32, ITERATIONS = 25 };

typedef double strip[ROWS + 2][COLUMNS + 2];

static double sum_over_ranks(double own)
{
    double sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* Returns the product of the two. */
static double apply_operator(strip in, strip out)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(&in[1][1], COLUMNS, MPI_DOUBLE, above, 0, &in[ROWS + 1][1], COLUMNS, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&in[ROWS][1], COLUMNS, MPI_DOUBLE, below, 0, &in[0][1], COLUMNS, MPI_DOUBLE, above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double product = 0;
    for (int i = 1; i <= ROWS; i++) {
        for (int j = 1; j <= COLUMNS; j++) {
            out[i][j] = 5 * in[i][j] - in[i - 1][j] - in[i + 1][j] - in[i][j - 1] - in[i][j + 1];
            product += in[i][j] * out[i][j];
        }
    }
    return sum_over_ranks(product);
}

static void gradients(int iterations)
{
    strip solution = {0}, residual = {0}, direction = {0}, image = {0};
    for (int i = 1; i <= ROWS; i++)
        for (int j = 1; j <= COLUMNS; j++)
            residual[i][j] = direction[i][j] = 1;
    double norm = (double)size * ROWS * COLUMNS;
    for (int iteration = 0; iteration < iterations; iteration++) {
        double length = norm / apply_operator(direction, image);
        double next_norm = 0;
        for (int i = 1; i <= ROWS; i++) {
            for (int j = 1; j <= COLUMNS; j++) {
                solution[i][j] += length * direction[i][j];
                residual[i][j] -= length * image[i][j];
                next_norm += residual[i][j] * residual[i][j];
            }
        }
        next_norm = sum_over_ranks(next_norm);
        double turn = next_norm / norm;
        for (int i = 1; i <= ROWS; i++)
            for (int j = 1; j <= COLUMNS; j++)
                direction[i][j] = residual[i][j] + turn * direction[i][j];
        norm = next_norm;
    }
    apply_operator(solution, image);
    check(fabs(image[1][1] - 1) < 1e-6 && fabs(image[ROWS][COLUMNS] - 1) < 1e-6, "gradients");
}

/* A matrix that is dealt out by rows is transposed, as in a parallel FFT. */

enum { BLOCK = 96 };

static struct {
    double *rows, *outgoing;
    MPI_Datatype block;
    int turn;
} matrix;

static void prepare_transpose(void)
{
    int width = size * BLOCK;
    matrix.rows = calloc(BLOCK * width, sizeof(double));
    matrix.outgoing = calloc(BLOCK * width, sizeof(double));
    for (int i = 0; i < BLOCK; i++)
        for (int j = 0; j < width; j++)
            matrix.rows[i * width + j] = rank * BLOCK + i - j;
    MPI_Datatype rows;
    MPI_Type_vector(BLOCK, BLOCK, width, MPI_DOUBLE, &rows);
    MPI_Type_create_resized(rows, 0, BLOCK * sizeof(double), &matrix.block);
    MPI_Type_commit(&matrix.block);
}

static void transpose(int unused)
{
    (void)unused;
    int width = size * BLOCK;
    for (int j = 0; j < width; j++)
        for (int i = 0; i < BLOCK; i++)
            matrix.outgoing[j * BLOCK + i] = matrix.rows[i * width + j];
    MPI_Alltoall(matrix.outgoing, BLOCK * BLOCK, MPI_DOUBLE, matrix.rows, 1, matrix.block, MPI_COMM_WORLD);
    int sign = ++matrix.turn % 2 ? -1 : 1;
    check(matrix.rows[width - 1] == sign * (rank * BLOCK - (width - 1)), "transpose");
}

/* A runtime that sends small messages of any size as they arise, and polls for those of the others. */

enum { LETTERS = 512, LONGEST_LETTER = 32 };

static bool take_letter(int tag)
{
    int has_come = 0;
    int count = 0;
    int64_t letter[LONGEST_LETTER];
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Get_count(&status, MPI_INT64_T, &count);
    MPI_Recv(letter, count, MPI_INT64_T, status.MPI_SOURCE, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(letter[count - 1] == count, "polling");
    return true;
}

static void polling(int letters)
{
    static MPI_Request requests[LETTERS];
    static MPI_Status statuses[LETTERS];
    static int64_t text[LONGEST_LETTER];
    static int tag;
    for (int i = 0; i < LONGEST_LETTER; i++)
        text[i] = i + 1;
    tag = (tag + 1) % 1000;
    int taken = 0;
    for (int i = 0; i < letters; i++) {
        int dest = (rank + 1 + i % (size - 1)) % size;
        MPI_Isend(text, 1 + i * 7 % LONGEST_LETTER, MPI_INT64_T, dest, tag, MPI_COMM_WORLD, &requests[i]);
        taken += take_letter(tag);
    }
    while (taken < letters)
        taken += take_letter(tag);
    MPI_Waitall(letters, requests, statuses);
}

/* Tasks are drawn from a shared counter, and each adds a patch to an array that is spread over the ranks. */

enum { PATCH = 64, PATCHES = 1024, TASKS = 64 };

static struct {
    MPI_Win counter, array;
    int64_t drawn;
} chemistry;

static MPI_Win zeroed_window(int words)
{
    void *memory = NULL;
    MPI_Win window;
    MPI_Win_allocate(words * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_lock_all(0, window);
    memset(memory, 0, words * 8);
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
    return window;
}

static void prepare_updates(void)
{
    chemistry.counter = zeroed_window(1);
    chemistry.array = zeroed_window(PATCH * PATCHES);
}

static void updates(int tasks)
{
    double patch[PATCH];
    for (int i = 0; i < tasks; i++) {
        int64_t task = 0;
        MPI_Fetch_and_op(&(int64_t){1}, &task, MPI_INT64_T, 0, 0, MPI_SUM, chemistry.counter);
        MPI_Win_flush(0, chemistry.counter);
        check(task >= chemistry.drawn, "updates");
        chemistry.drawn = task + 1;
        for (int j = 0; j < PATCH; j++)
            patch[j] = (double)(task + j);
        int owner = (int)(task / 3 % size);
        MPI_Accumulate(patch, PATCH, MPI_DOUBLE, owner, task * 37 % PATCHES * PATCH, PATCH, MPI_DOUBLE,
                       MPI_SUM, chemistry.array);
        MPI_Win_flush(owner, chemistry.array);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void finish_updates(void)
{
    MPI_Win_unlock_all(chemistry.counter);
    MPI_Win_unlock_all(chemistry.array);
    MPI_Win_free(&chemistry.counter);
    MPI_Win_free(&chemistry.array);
}

static const struct {
    const char *name;
    void (*step)(int argument);
    int argument;
    void (*prepare)(void), (*finish)(void);
} cases[] = {
    {"halo", halo, 0, prepare_halo, NULL},
    {"gradients", gradients, ITERATIONS, NULL, NULL},
    {"transpose", transpose, 0, prepare_transpose, NULL},
    {"polling", polling, LETTERS, NULL, NULL},
    {"updates", updates, TASKS, prepare_updates, finish_updates},
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (!is_wanted(cases[i].name, argc, argv))
            continue;
        if (cases[i].prepare)
            cases[i].prepare();
        report(cases[i].name, seconds_per_step(cases[i].step, cases[i].argument, 0.04));
        if (cases[i].finish)
            cases[i].finish();
    }
    MPI_Finalize();
}
