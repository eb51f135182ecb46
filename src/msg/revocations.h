/* revocations.h - the revocations that this process has heard of. One may come before its communicator is
 * open here, so all are remembered. */
#pragma once

#include <stdbool.h>

#include "base/news.h"
#include "base/ranks.h"
#include "msg/packet.h"

bool revocations_include(struct news revocation);
void revocations_add(struct news revocation);

/* For any context of a communicator that this process is a member of, or was. */
void revocations_add_own(uint64_t context);
bool revocations_include_own(uint64_t context);

/* Adds one and tells the members. `remote` may be NULL. */
void revocations_announce(struct news revocation, const struct ranks *local, const struct ranks *remote);

/* PACKET_REVOKE. */
void revocations_on_note(const struct note *note);

void revocations_teardown(void);
