/* wake.h - the completion queue's descriptor, which wakes a rank that sleeps. */
#pragma once

#include "transport/net/fabric.h"

/* Opens the port's queue, with a descriptor if the provider has one. Returns libfabric's result. */
int wake_open_queue(int64_t entries);

struct watch wake_arm(void);
