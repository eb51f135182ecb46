/* routing.h - the way of values to their homes and back. A home that is lost has no values. */
#pragma once

#include "launch/relay/branch.h"

bool routing_concerns(enum frame_kind kind);

/* `sender` is NULL for the parent. */
void routing_take(struct branch *sender, enum frame_kind kind, const void *bytes, size_t length);

/* Repeats the open questions that went to a branch, or with NULL to the parent. */
void routing_ask_again(struct branch *branch);
