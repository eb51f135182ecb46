/* obituary.h - the report of a rank that crashes where there is no agent to make one. */
#pragma once

#include "base/last_words.h"

/* For the crash handler. Only a node's first rank to fail prints, and nothing is allocated. */
void obituary_print(const struct last_words *words);
