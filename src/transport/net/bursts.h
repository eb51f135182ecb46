/* bursts.h - deciding which packets may wait for others, where each send is a system call.
 *
 * A burst is a run of packets with no poll and no pause between them. Its first few on each link leave at
 * once, so a program that sends a message or two and then computes or waits loses nothing. Only the later
 * ones wait, and only as long as that has lately saved more time than it has cost.
 */
#pragma once

#include "transport/net/links.h"

/* Counts a packet that could wait, and says whether it should. */
bool bursts_admit(struct net_link *link, int64_t now);

/* The transport has finished with a packet, and any time from here on is the program's. */
void bursts_note_activity(int64_t now);

void bursts_end(void);

/* Waiting has saved so many nanoseconds, or lost them if the number is negative. */
void bursts_note_gain(int64_t gain, int64_t now);
