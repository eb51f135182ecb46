/* doorway.h - the TCP port at which a relay is called from above: by its parent, and by a relay higher up
 * when the parent is lost.
 *
 * The port and two fresh passwords reach the launcher through the site's launcher or the remote shell, and
 * only the relays above this one learn them. The caller says one, and the relay answers with the other, so a
 * stranger at either end learns nothing.
 */
#pragma once

#include "launch/plan.h"

/* The byte that follows a caller's password. */
enum call_purpose { CALL_FOR_CHANNEL = 'c', CALL_FOR_PULSE = 'p' };

/* Calls back with each connection whose caller knows the password, after greeting it. `ssh_connection` is the
 * variable in which sshd says at which address it was reached, or NULL. */
const struct contact *doorway_open(const char *ssh_connection,
                                   void (*on_call)(enum call_purpose purpose, int fd));
