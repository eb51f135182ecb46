#include "doctor/log/clean.h"

#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"
#include "base/plain.h"

/* The states follow ECMA-48. Each one's value is the place of its field in a word of `moves`, so that a step
 * is a shift, and need not wait for a load that depends on the step before. */
enum { FIELD_BITS = 6, FIELD_MASK = (1 << FIELD_BITS) - 1 };
enum state {
    KEPT = 0 * FIELD_BITS,          /* the last byte was text */
    DROPPED = 1 * FIELD_BITS,       /* it was not, and began nothing */
    ESCAPE = 2 * FIELD_BITS,        /* ESC */
    CONTROL = 3 * FIELD_BITS,       /* ESC [ 1;31 */
    CHARACTER_SET = 4 * FIELD_BITS, /* ESC ( */
    COMMAND_START = 5 * FIELD_BITS, /* ESC ] */
    COMMAND = 6 * FIELD_BITS,       /* ESC ] 0;a window's title, or a link */
    LATIN = 7 * FIELD_BITS,         /* the first byte of a no-break space in UTF-8 */
    STATES_END = 8 * FIELD_BITS,
};

enum { BELL = 0x07, ESC = 0x1b, NO_BREAK_FIRST = 0xc2, NO_BREAK_SECOND = 0xa0 };

/* Most of a log needs no cleaning, and is copied this much at a time. */
enum { STRIDE = 64 };

/* A command that fills a whole stretch has lost its end, and must not swallow a log without line breaks. */
enum { STRETCH = 8 * (1 + STRIDE) };

static enum state after_text(int byte)
{
    if (byte == ESC)
        return ESCAPE;
    if (byte == NO_BREAK_FIRST)
        return LATIN;
    return plain_is_within(byte, ' ', '~') || plain_is_within(byte, '\t', '\r') ? KEPT : DROPPED;
}

static enum state after_escape(int byte)
{
    if (byte == '[')
        return CONTROL;
    if (byte == ']')
        return COMMAND_START;
    if (byte == '(' || byte == ')')
        return CHARACTER_SET;
    /* Any other letter is more likely a message's, after a stray ESC, than a terminal's. */
    return strchr("78=>\\", byte) ? DROPPED : after_text(byte);
}

static enum state after(enum state state, int byte)
{
    if (byte == '\0')
        return state == KEPT ? DROPPED : state;
    switch (state) {
    case ESCAPE:
        return after_escape(byte);
    case CONTROL:
        if (plain_is_within(byte, '0', '?'))
            return CONTROL;
        return plain_is_within(byte, '@', '~') ? DROPPED : after_text(byte);
    case CHARACTER_SET:
        return plain_is_within(byte, '0', '~') ? DROPPED : after_text(byte);
    case COMMAND_START:
        return plain_is_within(byte, '0', '9') ? COMMAND : after_text(byte);
    case COMMAND:
        return byte == BELL || byte == ESC || byte == '\n' ? after_text(byte) : COMMAND;
    case LATIN:
        return byte == NO_BREAK_SECOND ? KEPT : after_text(byte);
    default:
        return after_text(byte);
    }
}

void log_cleaner_init(struct log_cleaner *cleaner)
{
    *cleaner = (struct log_cleaner){.state = DROPPED};
    for (int byte = 0; byte < 256; byte++) {
        cleaner->shown[byte] = (char)(plain_is_within(byte, ' ', '~') ? byte : ' ');
        for (int state = KEPT; state < STATES_END; state += FIELD_BITS)
            cleaner->moves[byte] |= (uint64_t)after(state, byte) << state;
    }
}

static size_t end_line(char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    text[length] = '\n';
    return length;
}

static size_t clean_bytes(struct log_cleaner *cleaner, const unsigned char *bytes, size_t count, char *text,
                          size_t length)
{
    uint64_t fields = cleaner->state;
    for (size_t i = 0; i < count; i++) {
        unsigned char byte = bytes[i];
        fields = cleaner->moves[byte] >> (fields & FIELD_MASK);
        text[length] = cleaner->shown[byte];
        if (byte == '\n')
            length = end_line(text, length);
        length += (fields & FIELD_MASK) == KEPT;
    }
    cleaner->state = fields & FIELD_MASK;
    return length;
}

/* Whether bytes[1..STRIDE] need no cleaning. The loop is written so that it becomes vector instructions. */
static bool is_plain(const unsigned char *bytes)
{
    unsigned char flaws = 0;
    for (int i = 0; i < STRIDE; i++) {
        unsigned char is_printable = (unsigned char)(bytes[i + 1] - ' ') <= '~' - ' ';
        unsigned char is_bare_break = (bytes[i + 1] == '\n') & (bytes[i] != ' ');
        flaws |= (is_printable | is_bare_break) ^ 1;
    }
    return !flaws;
}

static size_t clean_stretch(struct log_cleaner *cleaner, const unsigned char *bytes, size_t count, char *text,
                            size_t length)
{
    size_t done = 0;
    for (; done + 1 + STRIDE <= count; done += 1 + STRIDE) {
        length = clean_bytes(cleaner, bytes + done, 1, text, length);
        if (cleaner->state == KEPT && text[length - 1] == (char)bytes[done] && is_plain(bytes + done)) {
            memcpy(text + length, bytes + done + 1, STRIDE);
            length += STRIDE;
        } else {
            length = clean_bytes(cleaner, bytes + done + 1, STRIDE, text, length);
        }
    }
    return clean_bytes(cleaner, bytes + done, count - done, text, length);
}

size_t log_clean(struct log_cleaner *cleaner, const unsigned char *bytes, size_t count, char *text,
                 size_t length)
{
    for (size_t done = 0; done < count; done += STRETCH) {
        size_t before = length;
        bool was_in_command = cleaner->state == COMMAND;
        length =
            clean_stretch(cleaner, bytes + done, smaller(STRETCH, (int64_t)(count - done)), text, length);
        if (was_in_command && cleaner->state == COMMAND && length == before)
            cleaner->state = DROPPED;
    }
    return length;
}
