/* chronicle.h - what this process has heard of the job's news, so that it passes each item on once. */
#pragma once

#include <stdbool.h>

#include "base/news.h"

/* False if it was known already. */
bool chronicle_add(const struct news *news);

/* Whether one more FRAME_DEATH may go up. They are large, and nobody reads thousands. */
bool chronicle_admits_account(void);
