/* abandoned.h - requests that the program freed before they were complete. Finalizing completes them. */
#pragma once

#include "msg/request.h"

/* Frees a pending request once it completes. */
void abandoned_add(struct request *request);

/* Waits for the world model's sends, and for those of its receives that a message has matched. A receive
 * that nothing matches holds nobody up, and programs do leave such ones behind. */
void abandoned_await_under_way(void);

/* Waits for all that use a session's communicators. */
void abandoned_await_session(struct object *session);
