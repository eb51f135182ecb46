#include "doctor/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_TEXT = 1024, LONGEST_CHARACTER = 4, LABEL_WIDTH = 7 };

/* The bytes in the first character, or 0 if Jansson does not take it for UTF-8. */
static size_t character_length(const char *text)
{
    size_t available = strnlen(text, LONGEST_CHARACTER);
    for (size_t length = 1; length <= available; length++) {
        json_t *character = json_stringn(text, length);
        if (character) {
            json_decref(character);
            return length;
        }
    }
    return 0;
}

/* NULL for an empty text. */
static char *clean_copy(const char *text)
{
    if (!text || text[0] == '\0')
        return NULL;
    char *copy = memory_string(text);
    for (char *at = copy; *at;) {
        size_t length = character_length(at);
        if (length == 0)
            *at = '?';
        at += length;
    }
    text_make_printable(copy);
    return copy;
}

static char *clean_format(const char *format, va_list arguments)
{
    char text[LONGEST_TEXT];
    vsnprintf(text, sizeof text, format, arguments);
    return clean_copy(text);
}

struct report report_new(const char *cause, enum certainty certainty)
{
    return (struct report){.cause = clean_copy(cause), .certainty = certainty, .rank = REPORT_UNKNOWN_RANK};
}

void report_clear(struct report *report)
{
    free(report->cause);
    free(report->node);
    free(report->headline);
    free(report->cure);
    for (int i = 0; i < report->evidence_count; i++)
        free(report->evidence[i].text);
    *report = (struct report){.rank = REPORT_UNKNOWN_RANK};
}

void report_set(char **field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = clean_format(format, arguments);
    va_end(arguments);
    free(*field);
    *field = text;
}

void report_add(struct report *report, const char *label, const char *format, ...)
{
    if (report->evidence_count == (int)COUNT_OF(report->evidence))
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = clean_format(format, arguments);
    va_end(arguments);
    if (text)
        report->evidence[report->evidence_count++] = (struct report_line){label, text};
}

static void print_line(FILE *page, const char *label, bool is_repeated, const char *text)
{
    char heading[32] = "";
    if (!is_repeated)
        snprintf(heading, sizeof heading, "%s:", label);
    fprintf(page, "  %-*s %s\n", LABEL_WIDTH, heading, text);
}

static void print_page(const struct report *report, FILE *page)
{
    fprintf(page, "keel: %s", report->headline ? report->headline : "");
    if (report->certainty == CERTAINTY_PROBABLE)
        fputs(" (the cause is probable, not proved)", page);
    if (report->cause)
        fprintf(page, "   [%s]", report->cause);
    fputc('\n', page);
    for (int i = 0; i < report->evidence_count; i++) {
        const struct report_line *line = &report->evidence[i];
        print_line(page, line->label, i > 0 && strcmp(line->label, line[-1].label) == 0, line->text);
    }
    if (report->cure)
        print_line(page, "try", false, report->cure);
}

void report_print(const struct report *report, FILE *stream)
{
    char *text = NULL;
    size_t length = 0;
    FILE *page = open_memstream(&text, &length);
    memory_required(page);
    print_page(report, page);
    fclose(page);
    fwrite(text, 1, length, stream);
    free(text);
}

json_t *report_json_text(const char *text)
{
    char *clean = clean_copy(text);
    json_t *value = clean ? json_string(clean) : json_null();
    free(clean);
    return value;
}

static json_t *evidence_json(const struct report *report)
{
    json_t *lines = json_array();
    for (int i = 0; i < report->evidence_count; i++) {
        char line[2 * LONGEST_TEXT];
        snprintf(line, sizeof line, "%s: %s", report->evidence[i].label, report->evidence[i].text);
        json_array_append_new(lines, json_string(line));
    }
    return lines;
}

json_t *report_json(const struct report *report)
{
    static const char *const certainties[] = {
        [CERTAINTY_UNKNOWN] = NULL, [CERTAINTY_PROBABLE] = "probable", [CERTAINTY_CERTAIN] = "certain"};
    json_t *object = json_object();
    json_object_set_new(object, "cause", report_json_text(report->cause));
    json_object_set_new(object, "certainty", report_json_text(certainties[report->certainty]));
    json_object_set_new(object, "node", report_json_text(report->node));
    json_object_set_new(object, "rank", report->rank >= 0 ? json_integer(report->rank) : json_null());
    json_object_set_new(object, "summary", report_json_text(report->headline));
    json_object_set_new(object, "cure", report_json_text(report->cure));
    json_object_set_new(object, "evidence", evidence_json(report));
    return object;
}
