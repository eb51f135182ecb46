#include "launch/launcher/wording.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/constants.h"
#include "base/text.h"

void wording_append(struct phrase *phrase, const char *format, ...)
{
    size_t length = strlen(phrase->text);
    va_list values;
    va_start(values, format);
    vsnprintf(phrase->text + length, sizeof phrase->text - length, format, values);
    va_end(values);
    text_make_printable(phrase->text + length);
}

static void append_communicator(struct phrase *phrase, const struct wait_communicator *communicator)
{
    if (strncmp(communicator->name, "MPI_COMM_", strlen("MPI_COMM_")) == 0)
        wording_append(phrase, " on %.*s", WAIT_NAME_BYTES, communicator->name);
    else if (communicator->name[0])
        wording_append(phrase, " on '%.*s'", WAIT_NAME_BYTES, communicator->name);
    else if (communicator->size > 0)
        wording_append(phrase, " on an unnamed communicator of size %d", communicator->size);
}

struct phrase wording_call(const struct wait *wait, const struct source_place *place)
{
    struct phrase phrase = {""};
    wording_append(&phrase, "%.*s", WAIT_NAME_BYTES, wait->call[0] ? wait->call : "MPI");
    if (place->line > 0) {
        wording_append(&phrase, " at %s:%d", place->file, place->line);
    } else if (place->object[0]) {
        char text[PLACE_TEXT_BYTES];
        trace_format_place(place, text);
        wording_append(&phrase, " from %s", text);
    }
    return phrase;
}

struct phrase wording_collective(const struct wait *wait)
{
    struct phrase phrase = {""};
    wording_append(&phrase, "%.*s", WAIT_NAME_BYTES,
                   wait->collective.name[0] ? wait->collective.name : wait->call);
    if (wait->collective.root >= 0)
        wording_append(&phrase, " with root %d", wait->collective.root);
    return phrase;
}

static void append_transfer(struct phrase *phrase, const struct wait *wait)
{
    wording_append(phrase, "%s", wait->subject == SUBJECT_SEND ? "to send to" : "for a message from");
    if (wait->peer == MPI_ANY_SOURCE)
        wording_append(phrase, " any rank");
    else if (wait->peer == PEER_OF_OTHER_JOB)
        wording_append(phrase, " a rank of another job");
    else
        wording_append(phrase, " rank %d", wait->peer);
    if (wait->tag == MPI_ANY_TAG)
        wording_append(phrase, " with any tag");
    else
        wording_append(phrase, " with tag %d", wait->tag);
    append_communicator(phrase, &wait->communicator);
    if (wait->operation_count > 1)
        wording_append(phrase, " (1 of %d operations)", wait->operation_count);
}

struct phrase wording_subject(const struct wait *wait)
{
    struct phrase phrase = {""};
    if (wait_is_for_transfer(wait)) {
        append_transfer(&phrase, wait);
    } else if (wait->subject == SUBJECT_COLLECTIVE) {
        struct phrase collective = wording_collective(wait);
        wording_append(&phrase, "(");
        if (strncmp(collective.text, wait->call, WAIT_NAME_BYTES) != 0)
            wording_append(&phrase, "%s, ", collective.text);
        wording_append(&phrase, "collective %" PRIu32, wait->collective.sequence);
        append_communicator(&phrase, &wait->communicator);
        wording_append(&phrase, ")");
    } else if (wait->subject == SUBJECT_WINDOW) {
        const char *name = wait->communicator.name;
        wording_append(&phrase, "on %s%.*s", name[0] ? "the window " : "a window", WAIT_NAME_BYTES, name);
    }
    return phrase;
}

struct phrase wording_near_miss(const struct wait *wait)
{
    const struct wait_near_miss *miss = &wait->near_miss;
    struct phrase phrase = {""};
    wording_append(&phrase, "an unreceived message from rank %d with tag %d", miss->process, miss->tag);
    if (miss->communicator.context == wait->communicator.context) {
        wording_append(&phrase, ", not %d", wait->tag);
    } else {
        wording_append(&phrase, ", but on another communicator");
        if (miss->communicator.name[0])
            wording_append(&phrase, ", %.*s", WAIT_NAME_BYTES, miss->communicator.name);
    }
    if (miss->count > 1)
        wording_append(&phrase, " (and %" PRId64 " more)", miss->count - 1);
    return phrase;
}

struct phrase wording_duration(int64_t nanoseconds)
{
    struct phrase phrase = {""};
    int seconds = (int)(nanoseconds / SECOND);
    if (seconds < 60)
        wording_append(&phrase, "%.2f s", (double)nanoseconds / (double)SECOND);
    else if (seconds < 3600)
        wording_append(&phrase, "%d min %d s", seconds / 60, seconds % 60);
    else
        wording_append(&phrase, "%d h %d min", seconds / 3600, seconds % 3600 / 60);
    return phrase;
}
