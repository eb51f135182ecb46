/* relay.h - the process that ssh or a site's launcher starts on a host.
 *
 * It forks the host's agent, reaches the relays of the hosts below it, and passes frames between them and its
 * parent. Being apart from the agent, it answers while that is busy, and clears up if that is killed.
 *
 * Death: when the channel to its parent closes it closes all others, so the end runs down the tree.
 */
#pragma once

/* With NULL the parent is at the other end of standard input and output. Otherwise it will call over TCP, and
 * the variable is the one in which the site's launcher says which host this is. */
_Noreturn void relay_run(const char *identity_variable);
