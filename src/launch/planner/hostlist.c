#include "launch/planner/hostlist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

enum { MOST_DIGITS = 18 }; /* so that a number fits in 64 bits */

static const char DIGITS[] = "0123456789";
static const char SEPARATORS[] = ", \t\r\n";

/* Numbers are written with at least as many digits as the first one has. */
struct range {
    long long first, last;
    int width;
};

/* What stands between two commas of a list: [USER@]PATTERN[:SLOTS]. */
struct item {
    char *text; /* holds the pattern and the user */
    const char *pattern;
    struct mention mention;
    int64_t name_count;
};

struct expansion {
    char name[LONGEST_HOST_NAME + 1];
    struct mention mention;
    mention_visitor *visit;
    void *context;
};

/* Names go on to the command lines of ssh and srun, where a leading dash would make one a flag. */
static bool can_begin_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool can_be_in_name(char letter)
{
    return can_begin_name(letter) || letter == '-' || letter == '.';
}

struct error *hostlist_check_user(const char *user)
{
    size_t length = 0;
    while (can_be_in_name(user[length]))
        length++;
    if (can_begin_name(user[0]) && user[length] == '\0' && length <= LONGEST_HOST_NAME)
        return NULL;
    return error_new(MPI_ERR_ARG, "'%.100s' cannot be the name of a user", user);
}

struct error *hostlist_read_slots(const char *text, int *slots)
{
    long number = text[strspn(text, DIGITS)] == '\0' ? strtol(text, NULL, 10) : 0;
    if (number < 1 || number > MOST_SLOTS)
        return error_new(MPI_ERR_ARG, "a host takes from 1 to %d ranks, not '%.100s'", MOST_SLOTS, text);
    *slots = (int)number;
    return NULL;
}

/* Returns how many digits there were, or 0 if they make no number. */
static int take_number(const char **text, long long *number)
{
    size_t digits = strspn(*text, DIGITS);
    if (digits > MOST_DIGITS)
        return 0;
    *number = strtoll(*text, NULL, 10);
    *text += digits;
    return (int)digits;
}

/* Steps over the '[' or ',' and the range after it. */
static bool take_range(const char **text, struct range *range)
{
    ++*text;
    *range = (struct range){0};
    range->width = take_number(text, &range->first);
    range->last = range->first;
    if (range->width == 0 || **text != '-')
        return range->width > 0;
    ++*text;
    return take_number(text, &range->last) > 0;
}

static struct error *bad_pattern(const char *pattern, const char *place, const char *reason)
{
    return error_new(MPI_ERR_ARG, "'%.100s' cannot name a host: at character %td, %s", pattern,
                     place - pattern + 1, reason);
}

/* Steps up to the closing bracket. Finds how many numbers there are, and the digits of the longest. */
static struct error *measure_bracket(const char *pattern, const char **place, int64_t *count, int *longest)
{
    do {
        const char *start = *place + 1;
        struct range range;
        if (!take_range(place, &range))
            return bad_pattern(pattern, *place, "a number of up to 18 digits is expected");
        if (range.last < range.first)
            return bad_pattern(pattern, start, "the range runs backwards");
        *count = smaller(*count + range.last - range.first + 1, MOST_HOSTS + 1);
        *longest = (int)larger(*longest, snprintf(NULL, 0, "%0*lld", range.width, range.last));
    } while (**place == ',');
    return **place == ']' ? NULL : bad_pattern(pattern, *place, "',' or ']' is expected");
}

/* The count stops growing once it is past the limit. */
static struct error *measure_pattern(const char *pattern, int64_t *name_count)
{
    if (!can_begin_name(pattern[0]) && pattern[0] != '[')
        return bad_pattern(pattern, pattern, "a letter or a digit is expected");
    *name_count = 1;
    int length = 0;
    for (const char *place = pattern; *place; place++) {
        int longest = 1;
        if (*place == '[') {
            int64_t numbers = 0;
            struct error *error = measure_bracket(pattern, &place, &numbers, &longest);
            if (error)
                return error;
            *name_count = smaller(*name_count * numbers, MOST_HOSTS + 1);
        } else if (!can_be_in_name(*place)) {
            return bad_pattern(pattern, place, "only letters, digits, '-', '_' and '.' can stand");
        }
        length += longest;
        if (length > LONGEST_HOST_NAME)
            return bad_pattern(pattern, place, "the name grows past 253 characters");
    }
    return NULL;
}

static size_t item_length(const char *list)
{
    bool is_in_bracket = false;
    size_t length = 0;
    for (; list[length] && (is_in_bracket || !strchr(SEPARATORS, list[length])); length++) {
        if (list[length] == '[' || list[length] == ']')
            is_in_bracket = list[length] == '[';
    }
    return length;
}

/* Steps over one item. The caller frees its text, after an error too. */
static struct error *take_item(const char **list, struct item *item)
{
    size_t length = item_length(*list);
    *item = (struct item){.text = strndup(*list, length)};
    memory_required(item->text);
    *list += length + strspn(*list + length, SEPARATORS);

    char *rest = item->text;
    if (strchr(rest, ':') != strrchr(rest, ':'))
        return error_cure(error_new(MPI_ERR_ARG, "'%.100s' has more than one ':'", rest),
                          "write HOST or HOST:N, with a name in place of an IPv6 address");
    if (strchr(rest, '@'))
        item->mention.user = strsep(&rest, "@");
    item->pattern = strsep(&rest, ":");
    struct error *error = item->mention.user ? hostlist_check_user(item->mention.user) : NULL;
    if (!error)
        error = measure_pattern(item->pattern, &item->name_count);
    if (!error && rest)
        error = hostlist_read_slots(rest, &item->mention.slots);
    return error;
}

/* Completes the name's first `length` characters in every way that a measured pattern allows. */
static void expand_pattern(struct expansion *expansion, size_t length, const char *pattern)
{
    while (*pattern && *pattern != '[')
        expansion->name[length++] = *pattern++;
    expansion->name[length] = '\0';
    if (*pattern == '\0') {
        expansion->visit(expansion->context, &expansion->mention);
        return;
    }
    const char *rest = strchr(pattern, ']') + 1;
    struct range range;
    while (*pattern != ']' && take_range(&pattern, &range)) {
        for (long long number = range.first; number <= range.last; number++) {
            int digits = snprintf(expansion->name + length, sizeof expansion->name - length, "%0*lld",
                                  range.width, number);
            expand_pattern(expansion, length + digits, rest);
        }
    }
}

/* Without an expansion, it only checks. */
static struct error *walk(const char *list, int64_t room, struct expansion *expansion)
{
    struct error *error = NULL;
    for (list += strspn(list, SEPARATORS); *list && !error;) {
        struct item item;
        error = take_item(&list, &item);
        room -= item.name_count;
        if (!error && room < 0)
            error = error_new(MPI_ERR_ARG, "'%.100s' takes the list past the most hosts, %d", item.pattern,
                              MOST_HOSTS);
        if (!error && expansion) {
            expansion->mention = item.mention;
            expansion->mention.name = expansion->name;
            expand_pattern(expansion, 0, item.pattern);
        }
        free(item.text);
    }
    return error;
}

struct error *hostlist_expand(const char *list, int room, mention_visitor *visit, void *context)
{
    struct error *error = walk(list, room, NULL);
    return error ? error : walk(list, room, &(struct expansion){.visit = visit, .context = context});
}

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
