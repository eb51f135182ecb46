#include "mpi/errors/added.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "mpi/errors/classes.h"

enum { FIRST_ADDED = MPI_ERR_LASTCODE + 1, MOST_ADDED = 1 << 24 };

static struct added_code *codes;
static int count, capacity;

static struct added_code *find(int code)
{
    if (code < FIRST_ADDED || code - FIRST_ADDED >= count)
        return NULL;
    struct added_code *added = &codes[code - FIRST_ADDED];
    return added->class == MPI_SUCCESS ? NULL : added;
}

static struct added_code *find_class(int class)
{
    struct added_code *added = find(class);
    return added && added->class == class ? added : NULL;
}

const struct added_code *added_find(int code)
{
    return find(code);
}

int added_last(void)
{
    return FIRST_ADDED + count - 1;
}

static struct error *append(int class, int *code)
{
    if (count == MOST_ADDED)
        return error_new(MPI_ERR_NO_MEM, "the program has added %d error classes and codes already", count);
    if (count == capacity) {
        capacity = capacity ? 2 * capacity : 16;
        codes = memory_resize(codes, capacity, sizeof *codes);
    }
    codes[count++] = (struct added_code){.class = class};
    *code = added_last();
    return NULL;
}

struct error *added_new_class(int *class)
{
    return append(added_last() + 1, class);
}

struct error *added_new_code(int class, int *code)
{
    bool is_predefined = class != MPI_SUCCESS && classes_describe(class);
    if (!is_predefined && !find_class(class))
        return error_new(MPI_ERR_ARG, "errorclass is no error class");
    struct error *error = append(class, code);
    if (!error && !is_predefined)
        find_class(class)->member_count++;
    return error;
}

static struct error *not_added(void)
{
    return error_new(MPI_ERR_ARG, "errorcode is no error code that the program has added");
}

struct error *added_set_string(int code, const char *text)
{
    struct added_code *added = find(code);
    if (!added)
        return not_added();
    if (strlen(text) >= MPI_MAX_ERROR_STRING)
        return error_new(MPI_ERR_ARG,
                         "the string has %zu characters, and at most %d fit MPI_MAX_ERROR_STRING",
                         strlen(text), MPI_MAX_ERROR_STRING - 1);
    free(added->text);
    added->text = memory_string(text);
    return NULL;
}

static struct error *remove_entry(struct added_code *added)
{
    if (added->text)
        return error_cure(error_new(MPI_ERR_ARG, "it still has the string \"%s\"", added->text),
                          "call MPI_Remove_error_string first");
    struct added_code *class = find_class(added->class);
    if (class && class != added)
        class->member_count--;
    added->class = MPI_SUCCESS;
    while (count > 0 && codes[count - 1].class == MPI_SUCCESS)
        count--;
    return NULL;
}

struct error *added_remove_class(int class)
{
    struct added_code *added = find_class(class);
    if (!added)
        return error_new(MPI_ERR_ARG, "errorclass is no error class that the program has added");
    if (added->member_count > 0)
        return error_cure(error_new(MPI_ERR_ARG, "the class still has %d codes", added->member_count),
                          "call MPI_Remove_error_code on them first");
    return remove_entry(added);
}

struct error *added_remove_code(int code)
{
    struct added_code *added = find(code);
    if (!added)
        return not_added();
    if (added->class == code)
        return error_cure(error_new(MPI_ERR_ARG, "errorcode is a class"), "call MPI_Remove_error_class");
    return remove_entry(added);
}

struct error *added_remove_string(int code)
{
    struct added_code *added = find(code);
    if (!added)
        return not_added();
    if (!added->text)
        return error_new(MPI_ERR_ARG, "errorcode has no string");
    free(added->text);
    added->text = NULL;
    return NULL;
}
