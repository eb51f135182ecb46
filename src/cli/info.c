/* `keel info`: one set of facts, shown as text or as JSON. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/build.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/left_out.h"
#include "cli/paragraph.h"
#include "cli/survey.h"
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

static const struct transport {
    const char *name, *help;
    const char *part; /* its name in `left_out` */
} transports[] = {
    {"shm", "shared memory between the ranks of one node", "shm"},
    {"ofi", "a network, through libfabric", "libfabric"},
    {"ucx", "a network, through UCX", "ucx"},
};

static bool is_built(const struct transport *transport)
{
    for (const struct left_out *item = left_out; item->part; item++) {
        if (strcmp(item->part, transport->part) == 0)
            return false;
    }
    return true;
}

static char *allowed_values(const struct setting *setting)
{
    if (setting->kind == SETTING_PATH)
        return memory_string("a path");
    if (setting->choices)
        return memory_string(setting->choices);
    return format_string("%s to %s", setting->min, setting->max);
}

static const char *default_of(const struct setting *setting)
{
    return setting->initial[0] ? setting->initial : "none";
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
    printf("   (default %s; %s)\n%*s", default_of(setting), allowed, INDENT, "");
    paragraph_print(setting->help, INDENT);
    free(allowed);
}

static void print_networks(const struct survey *survey)
{
    for (int i = 0; i < survey->count; i++) {
        const struct prospect *finding = &survey->findings[i];
        printf("network:      %-10s", finding->network);
        print_printable(finding->is_usable ? " yes: " : " no:  ", finding->detail);
        putchar('\n');
    }
    printf("chosen:       %s", survey->chosen ? survey->chosen->network : "none");
    print_printable(": ", survey->reason);
    putchar('\n');
}

static void print_text(const struct survey *survey)
{
    command_print_version();
    print_printable("installed in: ", tree_root());
    printf("\nbuild:        %s\n", KEEL_BUILD);
    for (const struct left_out *item = left_out; item->part; item++)
        printf("left out:     %s: %s\n", item->part, item->reason);
    for (size_t i = 0; i < COUNT_OF(transports); i++) {
        if (is_built(&transports[i]))
            printf("transport:    %s (%s)\n", transports[i].name, transports[i].help);
    }
    print_networks(survey);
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

static json_t *networks_as_json(const struct survey *survey)
{
    json_t *found = json_array();
    for (int i = 0; i < survey->count; i++) {
        const struct prospect *finding = &survey->findings[i];
        json_array_append_new(found, json_pack("{s:s, s:b, s:o?}", "name", finding->network, "usable",
                                               finding->is_usable, "detail", json_string(finding->detail)));
    }
    return json_pack("{s:o, s:s?, s:o?}", "found", found, "chosen",
                     survey->chosen ? survey->chosen->network : NULL, "reason", json_string(survey->reason));
}

/* A value that is not UTF-8 cannot be JSON, and is shown as null. */
static void print_json(const struct survey *survey)
{
    json_t *build = json_object();
    for (size_t i = 0; i < COUNT_OF(build_facts); i++)
        json_object_set_new(build, build_facts[i].name, json_string(build_facts[i].value));
    json_t *reasons = json_object();
    for (const struct left_out *item = left_out; item->part; item++)
        json_object_set_new(reasons, item->part, json_string(item->reason));
    json_object_set_new(build, "left_out", reasons);
    json_t *transport_names = json_array();
    for (size_t i = 0; i < COUNT_OF(transports); i++) {
        if (is_built(&transports[i]))
            json_array_append_new(transport_names, json_string(transports[i].name));
    }
    json_t *rows = json_array();
    for (int i = 0; i < setting_count; i++)
        json_array_append_new(rows, setting_as_json(&setting_table[i]));
    json_t *info = json_pack("{s:s, s:o?, s:o, s:o, s:o, s:o}", "version", KEEL_VERSION, "prefix",
                             json_string(tree_root()), "build", build, "transports", transport_names,
                             "networks", networks_as_json(survey), "settings", rows);
    command_print_json(info);
}

static void print_help(void)
{
    puts("Usage: keel info [--json]\n\n"
         "Shows the version, the build, the transports, this node's networks and the value of every "
         "setting.\n\n"
         "  --json   print JSON\n\n"
         "Settings (they are environment variables):");
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        char *allowed = allowed_values(setting);
        printf("  %s (%s; default %s)\n%*s", setting->name, allowed, default_of(setting), 2 * INDENT, "");
        paragraph_print(setting->help, 2 * INDENT);
        free(allowed);
    }
}

int command_info(char **words)
{
    void (*print)(const struct survey *) = print_text;
    for (; *words; words++) {
        if (command_is_help_flag(*words)) {
            print_help();
            return 0;
        }
        if (strcmp(*words, "--json") != 0) {
            format_line("keel: `keel info` does not take '%.80s'; it takes only --json", *words);
            return STATUS_USAGE;
        }
        print = print_json;
    }
    struct error *error = settings_load();
    struct survey survey;
    survey_run(&survey);
    print(&survey);
    fflush(stdout);
    settings_warn_of_unknown();
    return error ? command_fail(error, 1) : 0;
}
