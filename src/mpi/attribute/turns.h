/* turns.h - keeps other threads from an attribute while its callback runs without the library's lock.
 *
 * The callback's own thread may do anything, even remove the attribute.
 */
#pragma once

#include "base/object.h"
#include "mpi/attribute/keyval.h"

struct turn;

struct turn *turn_begin(const struct object *owner, const struct keyval *key);
void turn_end(struct turn *turn);

/* Returns when no other thread has a turn at the attribute, or with NULL for `key` at any of the owner's.
 * It does not wait for a thread that waits for this one. */
void turn_await(const struct object *owner, const struct keyval *key);
