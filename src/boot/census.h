/* census.h - finding out which ranks share a node, where the launcher has no map to offer. */
#pragma once

#include "boot/boot.h"

/* Called by every rank: fills `job.nodes`. Only rank 0 does work for each rank of the job. */
struct error *census_take(void);
