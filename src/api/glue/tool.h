/* tool.h - what the tool interface needs of an ABI. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "abi.h"

#include "api/header/tool_callbacks.h"

/* `length` comes in as the room in `buffer`, and goes out as what was written or else what is needed, with
 * the terminator. */
static inline void tool_string_out(char *buffer, int *length, const char *text)
{
    if (!length)
        return;
    int needed = (int)strlen(text) + 1;
    if (buffer && *length > 0)
        snprintf(buffer, *length, "%s", text);
    if (!buffer || *length <= 0 || *length > needed)
        *length = needed;
}
