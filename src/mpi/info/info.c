#include "mpi/info/info.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

/* The standard ABI's limit counts the terminator and MPICH's, which is one less, does not. */
enum { LONGEST_KEY = MPI_MAX_INFO_KEY - 1 };

static const char BLANKS[] = " \t\r\n";

struct info_entry {
    char *key, *value;
};

static int by_key(const void *left, const void *right)
{
    return strcmp(((const struct info_entry *)left)->key, ((const struct info_entry *)right)->key);
}

static struct info_entry *find(const struct info *info, const char *key)
{
    struct info_entry wanted = {.key = (char *)key};
    struct info_entry **node = tfind(&wanted, &info->index, by_key);
    return node ? *node : NULL;
}

static struct info_entry *add(struct info *info, const char *key)
{
    struct info_entry *entry = memory_zeroed(1, sizeof *entry);
    entry->key = memory_string(key);
    if (info->count == info->capacity) {
        info->capacity = 2 * info->capacity + 4;
        info->entries = memory_resize(info->entries, info->capacity, sizeof *info->entries);
    }
    info->entries[info->count++] = entry;
    memory_required(tsearch(entry, &info->index, by_key));
    return entry;
}

static void free_entry(void *item)
{
    struct info_entry *entry = item;
    free(entry->key);
    free(entry->value);
    free(entry);
}

static void destroy(struct object *object)
{
    struct info *info = CONTAINER_OF(object, struct info, object);
    tdestroy(info->index, free_entry);
    free(info->entries);
    free(info);
}

const char *info_value(const struct info *info, const char *key)
{
    const struct info_entry *entry = info ? find(info, key) : NULL;
    return entry ? entry->value : NULL;
}

bool info_says(const struct info *info, const char *key, const char *word)
{
    const char *value = info_value(info, key);
    if (!value)
        return false;
    value += strspn(value, BLANKS);
    if (strncasecmp(value, word, strlen(word)) != 0)
        return false;
    value += strlen(word);
    return value[strspn(value, BLANKS)] == '\0';
}

bool info_flag(const struct info *info, const char *key, bool otherwise)
{
    return otherwise ? !info_says(info, key, "false") : info_says(info, key, "true");
}

int64_t info_number(const struct info *info, const char *key, int base)
{
    const char *text = info_value(info, key) ?: "";
    char *rest = NULL;
    int64_t number = strtoll(text, &rest, base);
    bool is_all_read = rest != text && rest[strspn(rest, BLANKS)] == '\0';
    return is_all_read ? number : -1;
}

void info_put(struct info *info, const char *key, const char *value)
{
    struct info_entry *entry = find(info, key);
    if (!entry)
        entry = add(info, key);
    free(entry->value);
    entry->value = memory_string(value);
}

void info_put_memory_kinds(struct info *info)
{
    info_put(info, "mpi_memory_alloc_kinds", "mpi,system");
}

void info_create(struct info **info)
{
    *info = memory_zeroed(1, sizeof **info);
    object_init(&(*info)->object, OBJECT_INFO, destroy);
}

void info_dup(struct info *info, struct info **copy)
{
    info_create(copy);
    for (int i = 0; i < info->count; i++)
        info_put(*copy, info->entries[i]->key, info->entries[i]->value);
}

struct error *info_free(struct info **info)
{
    if (object_is_predefined(&(*info)->object))
        return error_new(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    object_release(&(*info)->object);
    *info = NULL;
    return NULL;
}

static struct error *check_key(const char *key)
{
    if (key[0] == '\0')
        return error_new(MPI_ERR_INFO_KEY, "the key is empty");
    if (strnlen(key, LONGEST_KEY + 1) > LONGEST_KEY)
        return error_new(MPI_ERR_INFO_KEY, "the key \"%.32s...\" is longer than %d characters", key,
                         LONGEST_KEY);
    return NULL;
}

struct error *info_set(struct info *info, const char *key, const char *value)
{
    struct error *error = check_key(key);
    if (error)
        return error;
    if (strnlen(value, MPI_MAX_INFO_VAL + 1) > MPI_MAX_INFO_VAL)
        return error_new(MPI_ERR_INFO_VALUE, "the value of \"%s\" is longer than %d characters", key,
                         MPI_MAX_INFO_VAL);
    info_put(info, key, value);
    return NULL;
}

struct error *info_delete(struct info *info, const char *key)
{
    struct error *error = check_key(key);
    if (error)
        return error;
    struct info_entry *entry = find(info, key);
    if (!entry)
        return error_new(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);

    /* Linear, because the keys after it must be renumbered. */
    int position = info->count - 1;
    while (info->entries[position] != entry)
        position--;
    info->count--;
    memmove(&info->entries[position], &info->entries[position + 1],
            (info->count - position) * sizeof *info->entries);
    tdelete(entry, &info->index, by_key);
    free_entry(entry);
    return NULL;
}

struct error *info_get(struct info *info, const char *key, int length, char *value, bool *found)
{
    const char *stored = info_value(info, key);
    *found = stored != NULL;
    if (stored)
        snprintf(value, strnlen(stored, length) + 1, "%s", stored);
    return check_key(key);
}

struct error *info_get_string(struct info *info, const char *key, int *size, char *value, bool *found)
{
    if (*size < 0)
        return error_new(MPI_ERR_ARG, "the size of the value's buffer is %d", *size);
    if (*size > 0 && !value)
        return error_new(MPI_ERR_ARG, "the value's buffer of %d bytes is a null pointer", *size);
    const char *stored = info_value(info, key);
    *found = stored != NULL;
    if (stored)
        *size = snprintf(value, *size, "%s", stored) + 1;
    return check_key(key);
}

struct error *info_get_length(struct info *info, const char *key, int *length, bool *found)
{
    const char *stored = info_value(info, key);
    *found = stored != NULL;
    if (stored)
        *length = (int)strlen(stored);
    return check_key(key);
}

void info_get_key_count(struct info *info, int *count)
{
    *count = info->count;
}

struct error *info_get_key(struct info *info, int position, char *key)
{
    if (position < 0 || position >= info->count)
        return error_new(MPI_ERR_ARG, "there is no key number %d among %d", position, info->count);
    const char *stored = info->entries[position]->key;
    memcpy(key, stored, strlen(stored) + 1);
    return NULL;
}
