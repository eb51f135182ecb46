/* digest.h - from all of a stack to the few frames that its program's author wants to see. */
#pragma once

#include "tracer/places.h"
#include "tracer/process.h"

/* Fills in the frames, beginning at the stack's frame `first`. */
void digest_stack(Dwfl *process, const struct stack *stack, int first, enum detail detail,
                  struct backtrace *backtrace);
