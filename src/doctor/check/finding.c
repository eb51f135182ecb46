#include "doctor/check/finding.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* After those that are as severe. NULL if they fill the list. */
static struct finding *make_room(struct findings *findings, enum severity severity)
{
    int place = 0;
    while (place < findings->count && findings->list[place].severity >= severity)
        place++;
    if (place == MOST_FINDINGS)
        return NULL;
    if (findings->count < MOST_FINDINGS)
        findings->count++;
    struct finding *room = &findings->list[place];
    memmove(room + 1, room, (size_t)(findings->count - 1 - place) * sizeof *room);
    return room;
}

void findings_add(struct findings *findings, const struct fault *fault, const char *normal,
                  const char *format, ...)
{
    struct finding *finding = make_room(findings, fault->severity);
    if (!finding)
        return;
    *finding = (struct finding){.severity = fault->severity};
    snprintf(finding->cause, sizeof finding->cause, "%s", fault->cause);
    snprintf(finding->normal, sizeof finding->normal, "%s", normal);
    snprintf(finding->cure, sizeof finding->cure, "%s", fault->cure);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding->measured, sizeof finding->measured, format, arguments);
    va_end(arguments);
    text_make_printable(finding->measured);
}

const struct finding *findings_fault(const struct findings *findings)
{
    bool has_fault = findings->count > 0 && findings->list[0].severity == SEVERITY_BAD;
    return has_fault ? &findings->list[0] : NULL;
}
