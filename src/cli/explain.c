/* explain.c - `keel explain`: reads the output of jobs, and prints why each failed. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "doctor/explain/explain.h"
#include "launch/format.h"
#include "launch/tree.h"

static const char HELP[] =
    "Usage: keel explain [--json] [--record] [--rules PATH] [FILE...]\n"
    "\n"
    "Reads the output of a job under any MPI, and tells why it failed, where, and what to try.\n"
    "Each FILE is one job, and may be gzipped. Without one, or with -, it reads standard input.\n"
    "\n"
    "  --json         print one line of JSON for each file\n"
    "  --record       add faults of nodes to the history that `keel nodes` shows\n"
    "  --rules PATH   also use the rules in this file or directory, as KEEL_RULES does\n"
    "  --causes       list the known causes, and read no log\n"
    "\n"
    "The exit status is 0 if every file could be read and recorded, whatever the jobs did.\n";

struct request {
    bool wants_json, wants_record, wants_causes, wants_help;
    const char **paths, **rule_paths;
    int path_count, rule_path_count;
};

static struct error *refuse_flag(const char *word)
{
    static const char *const flags[] = {"--json", "--record", "--rules", "--causes", "--help"};
    struct suggestion suggestion = {.word = word};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        suggestion_offer(&suggestion, flags[i]);
    if (suggestion.best)
        return error_new(MPI_ERR_ARG, "`keel explain` does not take '%.80s'; did you mean %s?", word,
                         suggestion.best);
    return error_new(MPI_ERR_ARG, "`keel explain` does not take '%.80s'; --help lists its flags", word);
}

static struct error *parse(char **words, struct request *request)
{
    bool takes_flags = true;
    for (; *words; words++) {
        const char *word = *words;
        if (!takes_flags || word[0] != '-' || word[1] == '\0')
            request->paths[request->path_count++] = word;
        else if (strcmp(word, "--") == 0)
            takes_flags = false;
        else if (strcmp(word, "--json") == 0)
            request->wants_json = true;
        else if (strcmp(word, "--record") == 0)
            request->wants_record = true;
        else if (strcmp(word, "--causes") == 0)
            request->wants_causes = true;
        else if (command_is_help_flag(word))
            request->wants_help = true;
        else if (strncmp(word, "--rules=", strlen("--rules=")) == 0)
            request->rule_paths[request->rule_path_count++] = word + strlen("--rules=");
        else if (strcmp(word, "--rules") != 0)
            return refuse_flag(word);
        else if (words[1])
            request->rule_paths[request->rule_path_count++] = *++words;
        else
            return error_new(MPI_ERR_ARG, "--rules needs a file or a directory");
    }
    return NULL;
}

static struct error *load_rules(const struct request *request, struct rules *rules)
{
    char *own = format_string("%s/share/keel/rules", tree_root());
    struct error *error = rules_load(rules, own);
    free(own);
    const char *site = getenv("KEEL_RULES");
    if (!error && site && site[0])
        error = rules_load(rules, site);
    for (int i = 0; !error && i < request->rule_path_count; i++)
        error = rules_load(rules, request->rule_paths[i]);
    return error;
}

static void print_json(const struct explanation *explanation)
{
    json_t *object = report_json(&explanation->report);
    json_object_set_new(object, "status", json_null()); /* the launcher's, which a log does not tell */
    json_object_set_new(object, "file", report_json_text(explanation->path));
    json_dumpf(object, stdout, 0);
    putchar('\n');
    json_decref(object);
}

static void print_text(const struct explanation *explanation, bool is_one_of_several)
{
    if (is_one_of_several) {
        json_t *name = report_json_text(explanation->path);
        printf("%s:\n", json_string_value(name));
        json_decref(name);
    }
    report_print(&explanation->report, stdout);
    if (is_one_of_several)
        putchar('\n');
}

static int explain_all(const struct request *request, const struct rules *rules)
{
    struct explanation *explanations = memory_zeroed(request->path_count, sizeof *explanations);
    int count = 0, status = 0;
    for (int i = 0; i < request->path_count; i++) {
        struct explanation *explanation = &explanations[count];
        struct error *error = explain_log(rules, request->paths[i], explanation);
        if (error) {
            status = command_fail(error, 1);
            continue;
        }
        count++;
        if (request->wants_json)
            print_json(explanation);
        else
            print_text(explanation, request->path_count > 1);
        if (request->wants_record && !explain_record(explanation))
            status = 1;
    }
    fflush(stdout);
    explain_print_shared(explanations, count, request->wants_json ? stderr : stdout);
    for (int i = 0; i < count; i++)
        report_clear(&explanations[i].report);
    free(explanations);
    return status;
}

static int serve(struct request *request, const struct rules *rules)
{
    if (request->wants_causes) {
        explain_print_causes(rules, stdout);
        return 0;
    }
    if (request->path_count == 0) {
        if (isatty(STDIN_FILENO))
            format_line("keel: paste the job's output, then press Ctrl-D");
        request->paths[request->path_count++] = "-";
    }
    return explain_all(request, rules);
}

int command_explain(char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    struct request request = {.paths = memory_zeroed(count + 1, sizeof(char *)),
                              .rule_paths = memory_zeroed(count + 1, sizeof(char *))};
    struct rules rules = {0};
    struct error *error = parse(words, &request);
    if (!error && !request.wants_help)
        error = load_rules(&request, &rules);
    int status = 0;
    if (error)
        status = command_fail(error, STATUS_USAGE);
    else if (request.wants_help)
        fputs(HELP, stdout);
    else
        status = serve(&request, &rules);
    rules_clear(&rules);
    free(request.paths);
    free(request.rule_paths);
    return status;
}
