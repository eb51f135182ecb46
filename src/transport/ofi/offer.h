/* offer.h - which of libfabric's providers, and which card or interface, serves a network here. */
#pragma once

#include <rdma/fabric.h>

#include "transport/net/fabric.h"

/* Loads the library. Release the offer with libfabric.freeinfo(). */
struct error *offer_find(struct uplink uplink, struct fi_info **offer);

/* The longest message that the provider sends without asking the receiver first. */
int64_t offer_eager_limit(const struct fi_info *offer);
