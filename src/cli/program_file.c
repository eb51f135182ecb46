#include "cli/program_file.h"

#include <string.h>

#include "base/memory.h"

static const char BLANKS[] = " \t";

/* Ends the word in place and takes its quotes out. Returns what follows it, or NULL if a quote stays open. */
static char *cut_word(char *word)
{
    char *kept = word;
    char quote = '\0';
    for (; *word && (quote || !strchr(BLANKS, *word)); word++) {
        if (*word == quote)
            quote = '\0';
        else if (!quote && (*word == '"' || *word == '\''))
            quote = *word;
        else
            *kept++ = *word;
    }
    char *rest = word + strspn(word, BLANKS);
    *kept = '\0';
    return quote ? NULL : rest;
}

static bool cut_final_backslash(char *line)
{
    char *backslash = strrchr(line, '\\');
    if (!backslash || backslash[1 + strspn(backslash + 1, BLANKS)] != '\0')
        return false;
    *backslash = '\0';
    return true;
}

struct error *program_file_next(struct text_file *file, char ***words)
{
    *words = NULL;
    size_t count = 0;
    size_t capacity = 0;
    bool goes_on = true;
    for (char *line = NULL; goes_on && (line = text_file_next_line(file));) {
        goes_on = cut_final_backslash(line);
        size_t most_words = count + strlen(line) / 2 + 2;
        if (!*words || most_words > capacity) {
            capacity = 2 * most_words;
            *words = memory_resize(*words, capacity, sizeof **words);
        }
        for (line += strspn(line, BLANKS); *line && *line != '#';) {
            (*words)[count++] = line;
            line = cut_word(line);
            if (!line)
                return error_new(MPI_ERR_ARG, "a quote is not closed");
        }
        (*words)[count] = NULL;
        goes_on &= *line != '#';
    }
    return NULL;
}
