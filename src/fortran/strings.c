#include "fortran/strings.h"

#include <stdlib.h>
#include <string.h>

#include "fortran/sentinels.h"

static size_t trimmed_length(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

char *string_in(const char *text, size_t length, bool keeps_indent)
{
    length = trimmed_length(text, length);
    for (; !keeps_indent && length > 0 && *text == ' '; length--)
        text++;
    return memcpy(allocate(length + 1, 1), text, length);
}

void string_out(char *text, size_t length, const char *result)
{
    if (result[0] == STRING_UNWRITTEN)
        return;
    memset(text, ' ', length);
    memcpy(text, result, strnlen(result, length));
}

int string_room(int length)
{
    if (length <= 0)
        return length;
    return length < STRING_LIMIT ? length + 1 : STRING_LIMIT;
}

void string_length_out(int *length, int needed, int code, const int *found)
{
    if (code == MPI_SUCCESS && (!found || *found))
        *length = needed - 1;
}

/* Ends with a null pointer. The strings are `step` bytes apart. */
static char **list_in(const char *first, size_t count, size_t step, size_t length)
{
    char **list = allocate(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = string_in(first + i * step, length, false);
    return list;
}

static char **list_up_to_a_blank(const char *first, size_t step, size_t length)
{
    size_t count = 0;
    while (trimmed_length(first + count * step, length) > 0)
        count++;
    return list_in(first, count, step, length);
}

struct strings arguments_in(const char *arguments, size_t length)
{
    if (sentinel_is_no_arguments(arguments))
        return (struct strings){0};
    return (struct strings){.list = list_up_to_a_blank(arguments, length, length)};
}

struct strings commands_in(const char *commands, int count, size_t length)
{
    return (struct strings){.list = list_in(commands, count > 0 ? count : 0, length, length)};
}

/* The first index of the array is the command's. */
struct strings argument_lists_in(const char *arguments, int count, size_t length)
{
    if (sentinel_is_no_arguments(arguments) || count <= 0)
        return (struct strings){0};
    char ***lists = allocate(count, sizeof *lists);
    for (int i = 0; i < count; i++)
        lists[i] = list_up_to_a_blank(arguments + i * length, count * length, length);
    return (struct strings){.list = lists, .inner_lists = count};
}

static void free_list(char **list)
{
    for (char **item = list; item && *item; item++)
        free(*item);
    free(list);
}

void strings_release(struct strings *strings)
{
    if (strings->inner_lists == 0) {
        free_list(strings->list);
        return;
    }
    for (int i = 0; i < strings->inner_lists; i++)
        free_list(((char ***)strings->list)[i]);
    free(strings->list);
}
