#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

bool command_is_help_flag(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

void command_print_version(void)
{
    puts("Keel " KEEL_VERSION);
}

void command_print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(value);
}

int command_fail(struct error *error, int status)
{
    fflush(stdout);
    error_print(error);
    error_free(error);
    return status;
}
