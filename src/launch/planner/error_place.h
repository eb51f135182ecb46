/* error_place.h - saying where in the user's input a mistake is. */
#pragma once

#include "base/error.h"

/* Puts "PLACE: " before the message. Returns `error`, which may be NULL. */
PRINTF_LIKE(2) struct error *error_within(struct error *error, const char *format, ...);
