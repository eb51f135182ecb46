#include "launch/trace/trace.h"

#include <inttypes.h>
#include <stdio.h>

void trace_format_place(const struct source_place *place, char text[PLACE_TEXT_BYTES])
{
    if (place->line > 0) {
        snprintf(text, PLACE_TEXT_BYTES, "%s%s%s:%d", place->function, place->function[0] ? " at " : "",
                 place->file, place->line);
    } else if (!place->object[0] && place->function[0]) {
        snprintf(text, PLACE_TEXT_BYTES, "%s", place->function);
    } else {
        snprintf(text, PLACE_TEXT_BYTES, "%s%s%s%s0x%" PRIx64, place->function,
                 place->function[0] ? " in " : "", place->object, place->object[0] ? "+" : "", place->offset);
    }
}
