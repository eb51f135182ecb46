/* rule_file.c - splits rule files into headings, keys and values. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortage.h"
#include "base/text.h"
#include "base/text_file.h"
#include "doctor/explain/rule_keys.h"

enum { LONGEST_STATEMENT = 4096, MOST_LINES = 100000, MOST_RULES = 20000, MOST_ENTRIES = 2000 };

struct reader {
    struct draft draft;
    struct text_file file;
    char statement[LONGEST_STATEMENT + 1]; /* a line with those that continue it */
    int statement_line, heading_line;
    int faulty_line;
};

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static char *lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* The values are printed as they are by `keel explain --causes`. */
static void make_printable(char *text)
{
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    text_make_printable(text);
}

static struct error *end_entry(struct reader *reader)
{
    struct error *error = draft_check(&reader->draft);
    if (error)
        reader->faulty_line = reader->heading_line;
    return error;
}

static struct error *read_heading(struct reader *reader, char *text)
{
    struct error *error = end_entry(reader);
    if (error)
        return error;
    reader->heading_line = reader->statement_line;
    char kind[32], name[128];
    int end = 0;
    if (sscanf(lower(text), "[ %31[^] \t] %127[^] \t] ]%n", kind, name, &end) != 2 || text[end] != '\0')
        return error_new(MPI_ERR_ARG, "a heading is a kind and a name, such as [cause my-cause]");
    error = draft_begin(&reader->draft, kind, name);
    if (!error && reader->draft.rules->entry_count > MOST_ENTRIES)
        error = error_new(MPI_ERR_ARG, "there are more than %d entries", MOST_ENTRIES);
    return error;
}

static struct error *read_statement(struct reader *reader)
{
    char *text = reader->statement;
    reader->faulty_line = reader->statement_line;
    if (text[0] == '\0')
        return NULL;
    if (reader->draft.rules->rule_count >= MOST_RULES)
        return error_new(MPI_ERR_ARG, "there are more than %d patterns", MOST_RULES);
    make_printable(text);
    if (text[0] == '[')
        return read_heading(reader, text);
    char *colon = strchr(text, ':');
    if (!colon)
        return error_new(MPI_ERR_ARG, "'%.60s' is neither a [heading] nor 'key: value'", text);
    *colon = '\0';
    return draft_set(&reader->draft, lower(trim(text)), trim(colon + 1));
}

static struct error *extend_statement(struct reader *reader, const char *text)
{
    size_t used = strlen(reader->statement);
    size_t room = sizeof reader->statement - used;
    if ((size_t)snprintf(reader->statement + used, room, "%s%s", used > 0 ? " " : "", text) < room)
        return NULL;
    reader->faulty_line = reader->file.line_number;
    return error_new(MPI_ERR_ARG, "a key with its value may have at most %d characters", LONGEST_STATEMENT);
}

static struct error *read_line(struct reader *reader, char *line)
{
    const char *text = trim(line);
    if (text[0] == '\0' || text[0] == '#')
        return NULL;
    if (text == line || reader->statement[0] == '\0' || reader->statement[0] == '[') {
        struct error *error = read_statement(reader);
        if (error)
            return error;
        reader->statement[0] = '\0';
        reader->statement_line = reader->file.line_number;
    }
    return extend_statement(reader, text);
}

static struct error *read_lines(struct reader *reader)
{
    struct error *error = NULL;
    for (char *line = NULL; !error && (line = text_file_next_line(&reader->file));) {
        if (reader->file.line_number > MOST_LINES) {
            reader->faulty_line = reader->file.line_number;
            return error_new(MPI_ERR_ARG, "the file has more than %d lines", MOST_LINES);
        }
        error = read_line(reader, line);
    }
    if (!error)
        error = read_statement(reader);
    return error ? error : end_entry(reader);
}

static struct error *load_file(struct rules *rules, const char *path)
{
    struct reader reader = {.draft.rules = rules};
    struct error *error = text_file_read(path, "rule file", &reader.file);
    if (!error) {
        error = read_lines(&reader);
        error_within(error, "%.360s:%d", path, reader.faulty_line);
    }
    free(reader.file.text);
    return error;
}

static int is_rule_file(const struct dirent *file)
{
    return fnmatch("*.rules", file->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
}

struct error *rules_load(struct rules *rules, const char *path)
{
    struct dirent **files = NULL;
    int count = scandir(path, &files, is_rule_file, alphasort);
    if (count < 0) {
        shortage_is_fatal(errno, path);
        return load_file(rules, path);
    }
    struct error *error = NULL;
    if (count == 0)
        error = error_new(MPI_ERR_ARG, "the directory '%.400s' holds no file named *.rules", path);
    for (int i = 0; i < count; i++) {
        char file_path[PATH_MAX + NAME_MAX + 2];
        snprintf(file_path, sizeof file_path, "%s/%s", path, files[i]->d_name);
        if (!error)
            error = load_file(rules, file_path);
        free(files[i]);
    }
    free(files);
    return error;
}
