#include "mpi/topology/dims.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "base/numbers.h"

enum {
    MOST_DIVISORS = 1600, /* of an int: those of 2,095,133,040 */
    MOST_FACTORS = 31,    /* of which at least one is 1, so that more change nothing */
};

/* Tries falling sequences of factors whose first and last are no further apart than the best so far. */
struct search {
    int divisors[MOST_DIVISORS]; /* rising */
    int divisor_count;
    int length;
    int trial[MOST_FACTORS], best[MOST_FACTORS];
    int best_spread;
};

static void list_divisors(struct search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = number / search->divisors[i];
    search->divisor_count = count;
}

/* Any value above INT_MAX stands for all of those. */
static int64_t power(int64_t base, int exponent)
{
    int64_t result = 1;
    for (int i = 0; i < exponent && result <= INT_MAX; i++)
        result *= base;
    return result;
}

static void keep_if_better(struct search *search)
{
    int last = search->length - 1;
    int spread = search->trial[0] - search->trial[last];
    while (last > 0 && search->trial[last] == search->best[last])
        last--;
    if (spread < search->best_spread || search->trial[last] > search->best[last]) {
        search->best_spread = spread;
        memcpy(search->best, search->trial, sizeof search->best);
    }
}

/* Goes on from trial[position], with factors whose product is `rest` and which are at most `ceiling`. */
static void extend(struct search *search, int position, int rest, int ceiling)
{
    if (position == search->length) {
        keep_if_better(search);
        return;
    }
    int later = search->length - position - 1;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= smaller(ceiling, rest); i++) {
        int factor = search->divisors[i];
        if (rest % factor != 0 || power(factor, later) < rest / factor)
            continue;
        search->trial[position] = factor;
        int least = (int)larger(1, search->trial[0] - search->best_spread);
        if (power(least, later) > rest / factor)
            return;
        if (factor >= least)
            extend(search, position + 1, rest / factor, factor);
    }
}

static void fill_in(int product, int open_count, int ndims, int *dims)
{
    struct search search = {.length = (int)smaller(open_count, MOST_FACTORS), .best_spread = INT_MAX};
    list_divisors(&search, product);
    extend(&search, 0, product, product);
    int next = 0;
    for (int i = 0; i < ndims; i++)
        if (dims[i] == 0)
            dims[i] = next < search.length ? search.best[next++] : 1;
}

struct error *dims_create(int points, int ndims, int *dims)
{
    if (points <= 0)
        return error_new(MPI_ERR_ARG, "nnodes is %d, which is not positive", points);
    if (ndims < 0)
        return error_new(MPI_ERR_DIMS, "ndims is %d, which is negative", ndims);
    int rest = points;
    int open_count = 0;
    for (int i = 0; i < ndims; i++) {
        if (dims[i] < 0)
            return error_new(MPI_ERR_DIMS, "dims[%d] is %d, which is negative", i, dims[i]);
        if (dims[i] == 0)
            open_count++;
        else if (rest % dims[i] == 0)
            rest /= dims[i];
        else
            return error_new(MPI_ERR_DIMS,
                             "nnodes is %d, which is no multiple of the dimensions given up to dims[%d] = %d",
                             points, i, dims[i]);
    }
    if (open_count > 0)
        fill_in(rest, open_count, ndims, dims);
    else if (rest != 1)
        return error_new(MPI_ERR_DIMS, "all dimensions are given, and their product is %d, not %d",
                         points / rest, points);
    return NULL;
}
