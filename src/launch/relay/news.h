/* news.h - many nodes say the same thing, and the launcher needs to hear it once. */
#pragma once

#include <event2/buffer.h>

#include "launch/protocol.h"

/* False for a frame on its way up that adds nothing to those admitted before. */
bool news_admit(enum frame_kind kind, struct evbuffer *body);

/* A survey has gone down, so a wish for one is news again. */
void news_note_survey(void);

/* Whether such a wish has gone up since. */
bool news_awaits_survey(void);
