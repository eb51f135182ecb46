/* trace.h - places in a program's source, and the calls that led to one.
 *
 * Plain data of a fixed size, so that it can travel in a frame. Texts are printable, terminated, and empty
 * when unknown.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct source_place {
    char function[96]; /* as the source spells it */
    char file[64];     /* without its directory */
    char object[48];   /* the program or library, without its directory */
    int line;          /* or 0 */
    uint64_t offset;   /* in the object, as addr2line takes it; with no object, the address */
};

enum { BACKTRACE_FRAMES = 8 };

/* Innermost first. Keel's insides are folded into the MPI function that the program called, and what runs
 * before main() or inside abort() is left out. A zeroed one is empty. */
struct backtrace {
    int count;
    bool is_cut; /* there were more callers */
    int culprit; /* the innermost frame outside Keel and the language's runtime: the one line to show */
    struct source_place frames[BACKTRACE_FRAMES];
    char signal_detail[96]; /* of a crash, such as "address 0x8 is not mapped" or "the stack overflowed" */
    int caught_signal; /* whose handler ended the job; the frames are then those that it interrupted. Or 0 */
};

enum { PLACE_TEXT_BYTES = 256 };

/* "solve at solver.c:88", or with less to go by "solve in app+0x11a9", "app+0x11a9" or "0x0". */
void trace_format_place(const struct source_place *place, char text[PLACE_TEXT_BYTES]);
