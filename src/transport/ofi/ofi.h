/* ofi.h - the fabric over libfabric: Slingshot (cxi), AWS (efa), InfiniBand and RoCE (verbs), and TCP.
 *
 * In a build without libfabric's headers, probe() and open() fail and say so.
 */
#pragma once

#include "transport/net/fabric.h"

extern const struct fabric ofi_fabric;
