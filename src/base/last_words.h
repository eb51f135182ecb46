/* last_words.h - what a rank that is about to die tells its agent, so that its stack can be unwound.
 *
 * The rank sends a JOIN_LAST_WORDS request. The reply holds an int, the milliseconds that the rank may
 * stay, and comes with a socket if it is to stay. On that the rank answers each uint64_t address with the
 * LAST_WORDS_PAGE bytes there, or with one byte if it cannot read them, until the other end hangs up. So
 * nobody needs the right to trace the rank.
 */
#pragma once

#include <stdint.h>

enum {
    MOST_REGISTERS = 32,
    LAST_WORDS_PAGE = 4096,
};

struct registers {
    uint64_t pc;
    uint64_t numbered[MOST_REGISTERS]; /* as DWARF numbers them */
};

struct last_words {
    int signal; /* 0 for MPI_Abort or a fatal error */
    int code;   /* the signal's si_code */
    int sender; /* the process that sent the signal, if another did; or 0 */
    int caught; /* without `signal`: the one whose handler seems to be running; or 0 */
    uint64_t fault_address;
    struct registers registers;
};
