/* values.h - the job's shared values, and the fence after which all can read them, as one node sees them.
 *
 * Each value lives at one node, its home, and is fetched from there when it is wanted.
 */
#pragma once

#include "launch/lookup.h"

/* For a value whose readers cannot know who put it. */
int values_home_of(const char *key);

/* A key is shorter than KEY_ROOM. */
void values_put(int home, const char *key, const void *bytes, size_t length);

/* The value is an int, and starts as 0. */
void values_add(int home, const char *key, int amount);

/* It may call back at once. */
void values_get(int home, const char *key, lookup_callback *callback, void *context);

/* Proposes a value to the launcher, and gets the first that it has had. It may get none: then propose again.
 */
void values_settle(const char *key, const void *bytes, size_t length, lookup_callback *callback,
                   void *context);

/* Enters the fence for the whole node, and calls back once every node has. */
void values_fence(void (*on_passed)(void));

/* Takes FRAME_FENCE_PASSED and the frames that concern a value. */
void values_take_frame(enum frame_kind kind, struct evbuffer *body);
