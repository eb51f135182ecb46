/* ucx.h - the fabric over UCX: active messages for packets, and remote reads and writes. */
#pragma once

#include "transport/net/fabric.h"

extern const struct fabric ucx_fabric;
