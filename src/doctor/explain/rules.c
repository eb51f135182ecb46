#include "doctor/explain/rules.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct entry *rules_entry(const struct rules *rules, enum entry_kind kind, const char *name)
{
    for (int i = 0; i < rules->entry_count; i++)
        if (rules->entries[i]->kind == kind && strcasecmp(rules->entries[i]->name, name) == 0)
            return rules->entries[i];
    return NULL;
}

struct entry *rules_open_entry(struct rules *rules, enum entry_kind kind, const char *name)
{
    struct entry *entry = rules_entry(rules, kind, name);
    if (entry)
        return entry;
    entry = memory_alloc(sizeof *entry);
    *entry = (struct entry){.kind = kind, .name = memory_string(name), .level = LEVEL_SPECIFIC};
    rules->entries = memory_resize(rules->entries, rules->entry_count + 1, sizeof(struct entry *));
    rules->entries[rules->entry_count++] = entry;
    return entry;
}

struct rule *rules_add(struct rules *rules, const struct entry *entry, struct pattern *pattern)
{
    struct rule *rule = memory_alloc(sizeof *rule);
    *rule = (struct rule){.index = rules->rule_count,
                          .entry = entry,
                          .pattern = pattern,
                          .certainty = CERTAINTY_CERTAIN,
                          .level = LEVEL_OF_ENTRY};
    rules->rules = memory_resize(rules->rules, rules->rule_count + 1, sizeof(struct rule *));
    rules->rules[rules->rule_count++] = rule;
    return rule;
}

static void drop_cures(struct entry *entry)
{
    for (int i = 0; i < entry->cure_count; i++) {
        free(entry->cures[i].stack);
        free(entry->cures[i].text);
    }
    entry->cure_count = 0;
}

void rules_empty_entry(struct rules *rules, struct entry *entry)
{
    for (int i = 0; i < rules->rule_count; i++)
        if (rules->rules[i]->entry == entry)
            rules->rules[i]->is_replaced = true;
    drop_cures(entry);
}

static struct cure *find_cure(const struct entry *entry, const char *stack)
{
    for (int i = 0; i < entry->cure_count; i++)
        if (strcasecmp(entry->cures[i].stack, stack) == 0)
            return &entry->cures[i];
    return NULL;
}

void entry_set_cure(struct entry *entry, const char *stack, const char *text)
{
    struct cure *cure = find_cure(entry, stack);
    if (!cure) {
        entry->cures = memory_resize(entry->cures, entry->cure_count + 1, sizeof *cure);
        cure = &entry->cures[entry->cure_count++];
        *cure = (struct cure){.stack = memory_string(stack)};
    }
    free(cure->text);
    cure->text = memory_string(text);
}

const char *entry_cure(const struct entry *entry, const char *stack)
{
    const struct cure *cure = find_cure(entry, stack);
    return cure ? cure->text : NULL;
}

static void free_entry(struct entry *entry)
{
    drop_cures(entry);
    for (int i = 0; i < entry->source_count; i++)
        free(entry->sources[i]);
    free(entry->sources);
    free(entry->cures);
    free(entry->means);
    free(entry->name);
    free(entry);
}

static void free_rule(struct rule *rule)
{
    pattern_free(rule->pattern);
    free(rule->conditions);
    free(rule->stack);
    free(rule);
}

void rules_clear(struct rules *rules)
{
    for (int i = 0; i < rules->entry_count; i++)
        free_entry(rules->entries[i]);
    for (int i = 0; i < rules->rule_count; i++)
        free_rule(rules->rules[i]);
    free(rules->entries);
    free(rules->rules);
    *rules = (struct rules){0};
}
