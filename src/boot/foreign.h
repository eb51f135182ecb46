/* foreign.h - noticing that another launcher started this process. */
#pragma once

#include "base/error.h"

/* An error if the process may be one of several ranks, each of which would take itself for the whole job. */
struct error *foreign_refuse_several_ranks(void);
