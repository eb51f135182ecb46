#include "launch/planner/hostlist.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/planner/host_numbers.h"

static const char SEPARATORS[] = ", \t\r\n";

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
