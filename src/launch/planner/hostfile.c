#include "launch/planner/hostfile.h"

#include <stdlib.h>
#include <string.h>

#include "base/text_file.h"

static const char BLANKS[] = " \t\f\v";
static const char SIGNS[] = ":=,";

enum meaning { MEANS_UNKNOWN, MEANS_SLOTS, MEANS_MOST_SLOTS, MEANS_USER, MEANS_NOTHING };

static const struct {
    const char *key;
    enum meaning meaning;
} keys[] = {
    {"slots", MEANS_SLOTS},          {"count", MEANS_SLOTS},          {"cpu", MEANS_SLOTS},
    {"max_slots", MEANS_MOST_SLOTS}, {"max-slots", MEANS_MOST_SLOTS}, {"user", MEANS_USER},
    {"username", MEANS_USER},        {"binding", MEANS_NOTHING},      {"ifhn", MEANS_NOTHING},
};

/* What the words after the host say. */
struct details {
    struct roster *roster;
    int slots, most_slots;
    const char *user;
};

static enum meaning meaning_of(const char *word)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; word[length] && i < COUNT_OF(keys); i++) {
        if (strlen(keys[i].key) == length && strncasecmp(word, keys[i].key, length) == 0)
            return keys[i].meaning;
    }
    return MEANS_UNKNOWN;
}

static struct error *read_detail(const char *word, struct details *details)
{
    const char *value = word + strcspn(word, "=") + 1;
    switch (meaning_of(word)) {
    case MEANS_SLOTS:
        return hostlist_read_slots(value, &details->slots);
    case MEANS_MOST_SLOTS:
        return hostlist_read_slots(value, &details->most_slots);
    case MEANS_USER:
        details->user = value;
        return hostlist_check_user(value);
    case MEANS_NOTHING:
        return NULL;
    default:
        return error_cure(error_new(MPI_ERR_ARG, "'%.100s' has no meaning after a host", word),
                          "write each host on a line of its own, as HOST, HOST:N or HOST slots=N");
    }
}

/* Makes one word each of "a : 4", "slots = 4" and "a, b". */
static void close_up_signs(char *line)
{
    size_t kept = 0;
    for (const char *next = line; *next;) {
        size_t blanks = strspn(next, BLANKS);
        next += blanks;
        if (blanks == 0)
            line[kept++] = *next++;
        else if (kept > 0 && !strchr(SIGNS, line[kept - 1]) && !strchr(SIGNS, *next))
            line[kept++] = ' ';
    }
    line[kept] = '\0';
}

static void add_with_details(void *context, const struct mention *mention)
{
    const struct details *details = context;
    struct mention whole = *mention;
    if (details->slots)
        whole.slots = details->slots;
    if (!whole.slots)
        whole.slots = details->most_slots;
    if (!whole.user)
        whole.user = details->user;
    roster_add(details->roster, &whole);
}

static struct error *read_line(char *line, struct roster *roster)
{
    line[strcspn(line, "#")] = '\0';
    close_up_signs(line);
    const char *hosts = strsep(&line, " ");
    struct details details = {.roster = roster};
    while (line) {
        struct error *error = read_detail(strsep(&line, " "), &details);
        if (error)
            return error;
    }
    if (details.slots && strchr(hosts, ':'))
        return error_new(MPI_ERR_ARG, "'%.100s' has a count already, and is also given %d slots", hosts,
                         details.slots);
    return hostlist_expand(hosts, MOST_HOSTS - roster->mention_count, add_with_details, &details);
}

struct error *hostfile_read(const char *path, struct roster *roster)
{
    int mentions_before = roster->mention_count;
    struct text_file file;
    struct error *error = text_file_read(path, "host file", &file);
    for (char *line = NULL; !error && (line = text_file_next_line(&file));)
        error = text_file_locate(&file, read_line(line, roster));
    free(file.text);
    if (!error && roster->mention_count == mentions_before)
        error = error_new(MPI_ERR_ARG, "the host file %.300s names no host", path);
    return error;
}
