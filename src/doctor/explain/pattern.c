#include "doctor/explain/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    SHORTEST_PIECE = 2,
    SHORTEST_KEY = 4,
    LONGEST_FILLER = 8,
    UNMISTAKABLE_LENGTH = 16, /* so much text is no accident, even if it touches another rank's words */
    SEARCHES_BEFORE_JIT = 16,
    MOST_STEPS = 200000, /* so that a careless expression cannot stall the search */
};

struct pattern {
    char *wording;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    struct log_phrase phrase;
    int piece_count;
    size_t longest_piece, plain_length; /* without blanks */
    uint64_t searches;
};

/* A date is no name. Where line breaks were lost, one may run into the next line's "program: " or "Word". */
#define HOST_NAME                      \
    "(?!\\d{4}-\\d\\d-\\d\\d)[a-z0-9]" \
    "(?:[\\w.-]{0,252}?\\d(?=[a-z]{4,}: |(?-i:[A-Z][a-z]{2}))|[\\w.-]{0,252})(?<![.-])"

static const struct {
    const char *name, *expression;
} placeholders[] = {
    {"{rank}", "(?<!\\d)(?<rank>\\d{1,9})(?!\\d)"},
    {"{pid}", "(?<!\\d)(?<pid>\\d{1,9})(?!\\d)"},
    {"{node}", "(?<node>" HOST_NAME ")"},
    {"{peer}", "(?<peer>" HOST_NAME ")"},
    {"{time}",
     "(?<time>(?<!\\d)\\d{10}(?:\\.\\d+)?(?!\\d)|\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?|"
     "[a-z]{3} +[a-z]{3} +\\d+ +\\d\\d:\\d\\d:\\d\\d +\\d{4})"},
    {"{start}", "^(?&lead)?"},
    {"{number}", "-?\\d+"},
    {"{word}", "\\S{1,300}"},
};

static const char CHANGE_OF_CASE[] = "(?-i:(?<=[a-z])(?=[A-Z]))";

/* A message of several lines may have a rank's label or a time before each, so a blank passes over one. */
static const char BLANK[] = "\\s*(?:^(?&lead)\\s*)??";
static const char LEAD[] =
    "(?(DEFINE)(?<lead>(?:[a-z]{3} +){0,2}[[ ]*\\d[][\\d :.,TZ+-]{0,45}?(?:<std(?:err|out)>)?[]: ]))";

/* A long line may have been wrapped, or cut in two by another rank's. */
static const char SHORT_GAP[] = "[^\\n]{0,200}?(?:(?<=[^\\n]{60})\\n[^\\n]{0,100}?)??";
static const char LONG_GAP[] = "[\\s\\S]{0,600}?";

static const char NOT_IN_NUMBER[] = "(?!(?<=\\d)\\d)";

static void write_plain(FILE *expression, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char character = text[i];
        if (isspace(character)) {
            if (i == 0 || !isspace((unsigned char)text[i - 1]))
                fputs(BLANK, expression);
            continue;
        }
        if (!isascii(character))
            continue; /* the log has been cleaned of these */
        if (i > 0 && isgraph((unsigned char)text[i - 1]))
            fputs("\\n?", expression); /* a terminal wraps lines in mid-word */
        fprintf(expression, isalnum(character) ? "%c" : "\\%c", character);
    }
}

static void add_piece(struct pattern *pattern, const char *text, size_t length)
{
    char *piece = memory_zeroed(length + 1, 1);
    size_t kept = 0;
    bool has_inner_blank = false;
    for (size_t i = 0; i < length; i++) {
        if (!isgraph((unsigned char)text[i]))
            continue;
        has_inner_blank |= kept > 0 && text[i - 1] == ' ';
        piece[kept++] = text[i];
    }
    pattern->plain_length += kept;
    /* Small words such as "on node" tell little, and the search would miss them around a line's prefix. */
    bool is_filler = has_inner_blank && kept <= LONGEST_FILLER && kept < pattern->longest_piece;
    if (kept < SHORTEST_PIECE || is_filler || pattern->piece_count == LOG_MOST_PIECES - 1) {
        free(piece);
        return;
    }
    pattern->phrase.pieces[pattern->piece_count++] = piece;
    if (kept > pattern->longest_piece)
        pattern->longest_piece = kept;
}

static bool is_gap(const char *text)
{
    return strncmp(text, "...", 3) == 0;
}

struct translation {
    struct pattern *pattern;
    FILE *expression;
    const char *at; /* in the wording */
    int depth;      /* of choices */
};

static struct error *translate_braces(struct translation *translation)
{
    const char *start = translation->at;
    if (start[1] == '/') {
        const char *end = strstr(start + 2, "/}");
        if (!end)
            return error_new(MPI_ERR_ARG, "'%.40s' is not closed by '/}'", start);
        fprintf(translation->expression, "(?:%.*s)", (int)(end - start - 2), start + 2);
        translation->at = end + 2;
        return NULL;
    }
    int length = (int)strcspn(start + 1, "{|}") + 2;
    if (start[length - 1] != '}') {
        fputs("(?:", translation->expression);
        translation->depth++;
        translation->at++;
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(placeholders); i++) {
        if (strncasecmp(start, placeholders[i].name, length) == 0) {
            fputs(placeholders[i].expression, translation->expression);
            translation->at += length;
            return NULL;
        }
    }
    return error_cure(
        error_new(MPI_ERR_ARG, "'%.*s' is no placeholder", length, start),
        "use {rank}, {node}, {pid}, {peer}, {time}, {number}, {word}, {start}, {this|that} or {/regex/}");
}

static void translate_plain(struct translation *translation)
{
    const char *at = translation->at, *stops = translation->depth > 0 ? "{|}" : "{";
    size_t length = 1;
    while (!strchr(stops, at[length]) && !is_gap(at + length))
        length++;
    write_plain(translation->expression, at, length);
    if (translation->depth == 0)
        add_piece(translation->pattern, at, length);
    translation->at += length;
}

static struct error *write_body(struct pattern *pattern, FILE *expression)
{
    struct translation translation = {pattern, expression, pattern->wording, 0};
    struct error *error = NULL;
    while (*translation.at && !error) {
        char next = *translation.at;
        if (next == '{') {
            error = translate_braces(&translation);
        } else if (translation.depth > 0 && (next == '|' || next == '}')) {
            fputc(next == '|' ? '|' : ')', expression);
            translation.depth -= next == '}';
            translation.at++;
        } else if (is_gap(translation.at)) {
            size_t dots = strspn(translation.at, ".");
            fputs(dots == 3 ? SHORT_GAP : LONG_GAP, expression);
            translation.at += dots;
        } else {
            translate_plain(&translation);
        }
    }
    return error || translation.depth == 0 ? error : error_new(MPI_ERR_ARG, "a '{' is not closed");
}

/* Keeps a pattern whose first or last character is `edge` from matching part of a number or a word. */
static void write_edge(const struct pattern *pattern, FILE *expression, unsigned char edge,
                       const char *negation)
{
    if (isdigit(edge))
        fprintf(expression, "(?%s\\d)", negation);
    else if (isalpha(edge) && pattern->plain_length < UNMISTAKABLE_LENGTH)
        fprintf(expression, "(?:(?%s[a-z])|%s)", negation, CHANGE_OF_CASE);
}

static FILE *open_text(char **text, size_t *length)
{
    FILE *stream = open_memstream(text, length);
    memory_required(stream);
    return stream;
}

static struct error *compile(struct pattern *pattern, const char *body)
{
    char *text = NULL;
    size_t length = 0;
    FILE *expression = open_text(&text, &length);
    write_edge(pattern, expression, pattern->wording[0], "<!");
    fputs(body, expression);
    write_edge(pattern, expression, pattern->wording[strlen(pattern->wording) - 1], "!");
    fputs(NOT_IN_NUMBER, expression);
    fputs(LEAD, expression);
    fclose(expression);

    int fault = 0;
    PCRE2_SIZE where = 0;
    uint32_t options = PCRE2_CASELESS | PCRE2_MULTILINE | PCRE2_DUPNAMES | PCRE2_USE_OFFSET_LIMIT;
    pattern->code = pcre2_compile((PCRE2_SPTR)text, length, options, &fault, &where, NULL);
    free(text);
    if (pattern->code)
        return NULL;
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(fault, reason, sizeof reason);
    return error_new(MPI_ERR_ARG, "the pattern has a bad expression: %s", (const char *)reason);
}

struct error *pattern_new(const char *wording, struct pattern **made)
{
    if (!wording[0])
        return error_new(MPI_ERR_ARG, "the pattern is empty");
    struct pattern *pattern = memory_zeroed(1, sizeof *pattern);
    pattern->wording = memory_string(wording);
    char *body = NULL;
    size_t length = 0;
    FILE *expression = open_text(&body, &length);
    struct error *error = write_body(pattern, expression);
    fclose(expression);
    if (!error)
        error = compile(pattern, body);
    free(body);
    if (error)
        pattern_free(pattern);
    else
        *made = pattern;
    return error;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    for (int i = 0; i < pattern->piece_count; i++)
        free((char *)pattern->phrase.pieces[i]);
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern->wording);
    free(pattern);
}

const char *pattern_wording(const struct pattern *pattern)
{
    return pattern->wording;
}

const struct log_phrase *pattern_phrase(const struct pattern *pattern)
{
    return pattern->longest_piece >= SHORTEST_KEY ? &pattern->phrase : NULL;
}

/* Most patterns are never tried on a given log, and few often enough to repay machine code. */
static void prepare_search(struct pattern *pattern)
{
    if (pattern->searches == 0) {
        pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
        pattern->limits = pcre2_match_context_create(NULL);
        memory_required(pattern->match);
        memory_required(pattern->limits);
        pcre2_set_match_limit(pattern->limits, MOST_STEPS);
    }
    if (++pattern->searches == SEARCHES_BEFORE_JIT)
        pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
}

bool pattern_find(struct pattern *pattern, const char *text, size_t length, struct span starts,
                  struct span *match)
{
    if (starts.start > starts.end || starts.start > length)
        return false;
    prepare_search(pattern);
    pcre2_set_offset_limit(pattern->limits, starts.end);
    if (pcre2_match(pattern->code, (PCRE2_SPTR)text, length, starts.start, PCRE2_NOTEMPTY, pattern->match,
                    pattern->limits) < 0)
        return false;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    *match = (struct span){bounds[0], bounds[1]};
    return true;
}

bool pattern_capture(struct pattern *pattern, const char *name, char *value, size_t size)
{
    PCRE2_SIZE length = size;
    return pcre2_substring_copy_byname(pattern->match, (PCRE2_SPTR)name, (PCRE2_UCHAR *)value, &length) == 0;
}
