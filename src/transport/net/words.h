/* words.h - frames that carry one number and spend no window.
 *
 * They wait for the end of the poll, where those of one kind go as one.
 */
#pragma once

#include "transport/net/links.h"

/* Replaces what was yet to be said in a word of that kind. */
void words_say(struct net_link *link, int kind, int64_t amount);

/* As `tell` in struct ledger. */
void words_tell_ledger(struct account *window, enum ledger_word word, int64_t amount);

void words_send(void);
bool words_are_waiting(void);
