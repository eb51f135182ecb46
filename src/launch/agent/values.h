/* values.h - the job's shared values, and the fence after which all can read them, as one node sees them.
 *
 * Each value lives at one node, its home, and is fetched from there when it is wanted.
 */
#pragma once

#include "launch/keystore.h"

/* For a value whose readers cannot know who put it. */
int values_home_of(const char *key);

void values_put(int home, const char *key, const void *bytes, size_t length);

/* Calls back, maybe at once, with NULL if there is no such value. */
void values_get(int home, const char *key, void (*on_value)(const struct value *value, void *context),
                void *context);

/* Enters the fence for the whole node, and calls back once every node has. */
void values_fence(void (*on_passed)(void));
