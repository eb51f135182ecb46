/* worker.h - UCX's context and its one worker, set up for Keel.
 *
 * Whatever the user has set in a UCX_ variable wins. The environment is left as it was found.
 */
#pragma once

#include "transport/net/fabric.h"
#include "transport/ucx/library.h"

extern ucp_context_h ucx_context;
extern ucp_worker_h ucx_worker;

/* So long a packet is one fragment for UCX, which then need not put it together again. */
enum { UCX_TCP_PACKET_BYTES = 65 << 10, UCX_RDMA_PACKET_BYTES = 8 << 10 };

/* As `probe` in fabric.h. */
struct error *ucx_probe(struct uplink uplink, char description[128]);

struct error *ucx_worker_open(struct uplink uplink, const struct fabric_needs *needs);
void ucx_worker_close(void);
