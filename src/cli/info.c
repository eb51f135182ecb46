/* `keel info`: one set of facts, shown as text or as JSON. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/build.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/paragraph.h"
#include "launch/format.h"
#include "launch/tree.h"

enum { INDENT = 4 };

static const struct {
    const char *name, *value;
} build_facts[] = {
    {"type", KEEL_BUILD_TYPE},
    {"compiler", KEEL_COMPILER},
    {"processor", KEEL_PROCESSOR},
    {"revision", KEEL_REVISION},
};

static const struct {
    const char *name, *help;
} transports[] = {
    {"shm", "shared memory between the ranks of one node"},
};

static char *allowed_values(const struct setting *setting)
{
    if (setting->choices)
        return memory_string(setting->choices);
    return format_string("%s to %s", setting->min, setting->max);
}

static void print_printable(const char *label, const char *text)
{
    char *copy = memory_string(text);
    text_make_printable(copy);
    printf("%s%s", label, copy);
    free(copy);
}

static void print_setting(const struct setting *setting)
{
    char *allowed = allowed_values(setting);
    printf("\n%s", setting->name);
    print_printable("=", setting_text(setting));
    printf("   (default %s; %s)\n%*s", setting->initial, allowed, INDENT, "");
    paragraph_print(setting->help, INDENT);
    free(allowed);
}

static void print_text(void)
{
    command_print_version();
    print_printable("installed in: ", tree_root());
    printf("\nbuild:        %s\n", KEEL_BUILD);
    for (size_t i = 0; i < COUNT_OF(transports); i++)
        printf("transport:    %s (%s)\n", transports[i].name, transports[i].help);
    for (int i = 0; i < setting_count; i++)
        print_setting(&setting_table[i]);
}

static json_t *setting_as_json(const struct setting *setting)
{
    char *allowed = allowed_values(setting);
    json_t *row = json_pack("{s:s, s:o?, s:s, s:s, s:s}", "name", setting->name, "value",
                            json_string(setting_text(setting)), "default", setting->initial, "allowed",
                            allowed, "help", setting->help);
    free(allowed);
    return row;
}

/* A value that is not UTF-8 cannot be JSON, and is shown as null. */
static void print_json(void)
{
    json_t *build = json_object();
    for (size_t i = 0; i < COUNT_OF(build_facts); i++)
        json_object_set_new(build, build_facts[i].name, json_string(build_facts[i].value));
    json_t *transport_names = json_array();
    for (size_t i = 0; i < COUNT_OF(transports); i++)
        json_array_append_new(transport_names, json_string(transports[i].name));
    json_t *rows = json_array();
    for (int i = 0; i < setting_count; i++)
        json_array_append_new(rows, setting_as_json(&setting_table[i]));
    json_t *info =
        json_pack("{s:s, s:o?, s:o, s:o, s:o}", "version", KEEL_VERSION, "prefix", json_string(tree_root()),
                  "build", build, "transports", transport_names, "settings", rows);
    json_dumpf(info, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(info);
}

int command_info(char **words)
{
    void (*print)(void) = print_text;
    for (; *words; words++) {
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) {
            puts("Usage: keel info [--json]\n\nShows the version, the build, the transports and every "
                 "setting.");
            return 0;
        }
        if (strcmp(*words, "--json") != 0) {
            format_line("keel: `keel info` does not take '%.80s'; did you mean --json?", *words);
            return STATUS_USAGE;
        }
        print = print_json;
    }
    print();
    fflush(stdout);
    settings_warn_of_unknown();
    struct error *error = settings_load();
    if (!error)
        return 0;
    error_print(error);
    error_free(error);
    return 1;
}
