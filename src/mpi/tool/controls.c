#include "mpi/tool/controls.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "boot/boot.h"
#include "mpi/tool/tool.h"

static bool is_setting(const void *handle)
{
    for (int i = 0; i < setting_count; i++) {
        if (handle == &setting_table[i])
            return true;
    }
    return false;
}

static int datatype_of(const struct setting *setting)
{
    switch (setting->kind) {
    case SETTING_BYTES:
    case SETTING_NUMBER:
        return HANDLE_COUNT;
    case SETTING_CHOICE:
        return HANDLE_INT;
    default:
        return HANDLE_CHAR;
    }
}

struct error *control_index(const char *name, int *index)
{
    for (int i = 0; i < setting_count; i++) {
        if (strcmp(name, setting_table[i].name) == 0) {
            *index = i;
            return NULL;
        }
    }
    return tool_refuse(MPI_T_ERR_INVALID_NAME);
}

struct error *control_info(int index, const char **name, int *verbosity, int *datatype, void **choices,
                           const char **help, int *binding, int *scope)
{
    struct error *error = tool_check_index(index, setting_count);
    if (error)
        return error;
    const struct setting *setting = &setting_table[index];
    *name = setting->name;
    *verbosity = MPI_T_VERBOSITY_USER_BASIC;
    *datatype = datatype_of(setting);
    *choices = setting->kind == SETTING_CHOICE ? (void *)setting : NULL;
    *help = setting->help;
    *binding = MPI_T_BIND_NO_OBJECT;
    *scope = *datatype == HANDLE_COUNT ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_READONLY;
    return NULL;
}

struct error *control_open(int index, void **handle, int *count)
{
    struct error *error = tool_check_index(index, setting_count);
    if (error)
        return error;
    const struct setting *setting = &setting_table[index];
    *handle = (void *)setting;
    *count = datatype_of(setting) == HANDLE_CHAR ? PATH_MAX : 1;
    return NULL;
}

struct error *control_close(void **handle)
{
    if (!is_setting(*handle))
        return tool_refuse(MPI_T_ERR_INVALID_HANDLE);
    *handle = NULL;
    return NULL;
}

struct error *control_read(const void *handle, void *value)
{
    if (!is_setting(handle))
        return tool_refuse(MPI_T_ERR_INVALID_HANDLE);
    const struct setting *setting = handle;
    if (datatype_of(setting) == HANDLE_COUNT)
        *(int64_t *)value = *setting->value;
    else if (datatype_of(setting) == HANDLE_INT)
        *(int *)value = (int)*setting->value;
    else
        snprintf(value, PATH_MAX, "%s", setting_text(setting));
    return NULL;
}

struct error *control_write(const void *handle, const void *value)
{
    if (!is_setting(handle))
        return tool_refuse(MPI_T_ERR_INVALID_HANDLE);
    if (datatype_of(handle) != HANDLE_COUNT)
        return error_new(MPI_T_ERR_CVAR_SET_NEVER, "only the environment can change this setting");
    if (job.size > 0)
        return error_new(MPI_T_ERR_CVAR_SET_NEVER, "a setting cannot change once MPI has started");
    return setting_assign(handle, *(const int64_t *)value);
}

struct error *control_choices_info(const void *choices, int *count, const char **name)
{
    const struct setting *setting = choices;
    if (!is_setting(setting) || setting->kind != SETTING_CHOICE)
        return tool_refuse(MPI_T_ERR_INVALID_HANDLE);
    *name = setting->name;
    *count = 1;
    for (const char *at = setting->choices; *at; at++)
        *count += *at == '|';
    return NULL;
}

struct error *control_choice(const void *choices, int index, int *value, const char **name)
{
    static char word[NAME_MAX];
    int count = 0;
    struct error *error = control_choices_info(choices, &count, name);
    if (!error)
        error = tool_check_index(index, count);
    if (error)
        return error;
    const char *at = ((const struct setting *)choices)->choices;
    for (int i = 0; i < index; i++)
        at += strcspn(at, "|") + 1;
    snprintf(word, sizeof word, "%.*s", (int)strcspn(at, "|"), at);
    *name = word;
    *value = index;
    return NULL;
}
