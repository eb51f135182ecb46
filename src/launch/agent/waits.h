/* waits.h - the node's part in launcher/survey.h: telling what its ranks wait for. */
#pragma once

/* Asks for a survey if a rank sleeps on parked sends, which is nearly never. Call it now and then. */
void waits_check(void);

/* Answers a FRAME_SURVEY. */
void waits_report(void);

/* Asks one of the node's ranks for a larger budget of unexpected messages. */
void waits_relieve(int number);
