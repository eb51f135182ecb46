/* relief.h - asking ranks for a larger budget of unexpected messages when the job cannot otherwise go on. */
#pragma once

/* Takes a snapshot of the board and compares it with the last. Call it now and then. */
void relief_check(void);
