/* causes_page.c - the manual's list of causes, made from the rules. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "doctor/explain/explain.h"

static const char OPENING[] = "# Causes\n"
                              "\n"
                              "`keel explain --causes` prints this page from the rules. The ids are those of "
                              "`keel run`'s reports and of\n"
                              "[`keel explain`](explain.md). The cures come from public reports and manuals; "
                              "few have been tried by this project.\n";

static void print_messages(const struct rules *rules, const struct entry *entry, enum certainty certainty,
                           FILE *stream)
{
    const char *opening = certainty == CERTAINTY_CERTAIN ? "- Messages:\n" : "- Probable:\n";
    for (int i = 0; i < rules->rule_count; i++) {
        const struct rule *rule = rules->rules[i];
        if (rule->entry != entry || rule->is_replaced || rule->certainty != certainty)
            continue;
        const char *wording = pattern_wording(rule->pattern);
        const char *form = strchr(wording, '`') ? "%s  - `` %s ``%s\n" : "%s  - `%s`%s\n";
        fprintf(stream, form, opening, wording, rule->condition_count ? ", depending on other text" : "");
        opening = "";
    }
}

static void print_cause(const struct rules *rules, const struct entry *entry, FILE *stream)
{
    fprintf(stream, "\n## `%s`\n\n%c%s.%s\n\n", entry->name, toupper((unsigned char)entry->means[0]),
            entry->means + 1, entry_is_fault_of_node(entry) ? " This is a fault of the node." : "");
    fprintf(stream, "- Cure: %s\n", entry_cure(entry, ""));
    for (int i = 0; i < entry->cure_count; i++)
        if (entry->cures[i].stack[0])
            fprintf(stream, "- Cure under %s: %s\n", entry->cures[i].stack, entry->cures[i].text);
    print_messages(rules, entry, CERTAINTY_CERTAIN, stream);
    print_messages(rules, entry, CERTAINTY_PROBABLE, stream);
    for (int i = 0; i < entry->source_count; i++)
        fprintf(stream, "- Source: %s\n", entry->sources[i]);
}

static int by_name(const void *left, const void *right)
{
    const struct entry *const *one = left, *const *other = right;
    return strcmp((*one)->name, (*other)->name);
}

void explain_print_causes(const struct rules *rules, FILE *stream)
{
    const struct entry **causes = memory_zeroed(rules->entry_count + 1, sizeof(struct entry *));
    size_t count = 0;
    for (int i = 0; i < rules->entry_count; i++)
        if (rules->entries[i]->kind == ENTRY_CAUSE)
            causes[count++] = rules->entries[i];
    qsort(causes, count, sizeof(struct entry *), by_name);
    fputs(OPENING, stream);
    for (size_t i = 0; i < count; i++)
        print_cause(rules, causes[i], stream);
    free(causes);
}
