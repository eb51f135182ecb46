/* names.h - publishing a port under a name, for any job of the same user that sees the same KEEL_STATE_DIR.
 *
 * An entry is a small file that is renamed into place. Its publisher keeps it open and locked.
 *
 * Death: the lock goes with its holder, also on a file server. An entry without it counts as absent.
 */
#pragma once

#include "base/error.h"

/* `port` has room for PORT_NAME_BYTES. */
struct error *names_publish(const char *service, const char *port);
struct error *names_look_up(const char *service, char *port);

/* Only for a name that this process has published. MPI_Finalize does it for those that are left. */
struct error *names_unpublish(const char *service, const char *port);
