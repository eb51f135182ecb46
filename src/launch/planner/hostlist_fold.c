/* hostlist_fold.c - writes names of hosts as a short list. */
#include <ctype.h>
#include <stdio.h>

#include "base/memory.h"
#include "launch/planner/host_numbers.h"
#include "launch/planner/hostlist.h"

/* Where two names first differ, or the start of the number that this falls in. */
static int shared_prefix(const char *name, const char *other)
{
    int length = 0;
    while (name[length] && name[length] == other[length])
        length++;
    while (length > 0 && isdigit((unsigned char)name[length - 1]))
        length--;
    return length;
}

static const char *after_number(const char *name, int prefix)
{
    return name + prefix + strspn(name + prefix, DIGITS);
}

/* Whether a name is `model` with any number after the prefix. */
static bool has_form_of(const char *model, int prefix, const char *name)
{
    if (strncmp(name, model, prefix) != 0)
        return false;
    size_t digits = strspn(name + prefix, DIGITS);
    return digits > 0 && digits <= MOST_DIGITS &&
           strcmp(after_number(name, prefix), after_number(model, prefix)) == 0;
}

static bool continues(const struct range *range, const char *digits)
{
    char next[2 * MOST_DIGITS];
    size_t length = snprintf(next, sizeof next, "%0*lld", range->width, range->last + 1);
    return strspn(digits, DIGITS) == length && strncmp(digits, next, length) == 0;
}

static void print_ranges(FILE *list, const char *const names[], int count, int prefix)
{
    for (int i = 0; i < count;) {
        const char *separator = i == 0 ? "" : ",";
        const char *digits = names[i++] + prefix;
        struct range range = {0};
        range.width = take_number(&digits, &range.first);
        for (range.last = range.first; i < count && continues(&range, names[i] + prefix); i++)
            range.last++;
        fprintf(list, "%s%0*lld", separator, range.width, range.first);
        if (range.last > range.first)
            fprintf(list, "-%0*lld", range.width, range.last);
    }
}

/* Prints as many of the names as one item can hold, and returns how many. */
static int print_item(FILE *list, const char *const names[], int count)
{
    int prefix = count > 1 ? shared_prefix(names[0], names[1]) : 0;
    int members = 0;
    while (members < count && has_form_of(names[0], prefix, names[members]))
        members++;
    if (members < 2) {
        fputs(names[0], list);
        return 1;
    }
    fprintf(list, "%.*s[", prefix, names[0]);
    print_ranges(list, names, members, prefix);
    fprintf(list, "]%s", after_number(names[0], prefix));
    return members;
}

char *hostlist_fold(const char *const names[], int count)
{
    char *text = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&text, &length);
    memory_required(list);
    for (int done = 0; done < count;) {
        fputs(done == 0 ? "" : ",", list);
        done += print_item(list, names + done, count - done);
    }
    fclose(list);
    memory_required(text);
    return text;
}
