/* lookup.h - values on their way from their homes. However many want one, it is asked for once, and kept. */
#pragma once

#include <event2/buffer.h>

#include "launch/keystore.h"
#include "launch/protocol.h"

/* `value` is NULL if there is none. */
typedef void lookup_callback(const struct value_header *header, const struct value *value, void *context);

/* Calls back once the value is here, which may be at once. True if the caller has to send for it. */
bool lookup_await(const struct value_header *header, lookup_callback *callback, void *context);

/* These two take and make the body of a FRAME_VALUE. */
void lookup_deliver(struct evbuffer *body);
struct evbuffer *lookup_encode(const struct value_header *header, const struct value *value);

/* Calls back for each value that is still awaited. The callback may deliver it. */
void lookup_each_awaited(void (*callback)(const struct value_header *header, void *context), void *context);

/* Call it after a fence, before which a value may have been replaced. */
void lookup_forget(void);
