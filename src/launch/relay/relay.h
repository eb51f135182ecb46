/* relay.h - the process that ssh or a site's launcher starts on a host.
 *
 * It forks the host's agent, reaches the relays of the hosts below it, and passes frames between them and its
 * parent. Being apart from the agent, it answers while that is busy, and clears up if that is killed.
 *
 * Death: a relay that loses its parent is adrift, and so are all below it. Unless one from higher up calls
 * within the grace of pulse.h, it ends its ranks and exits. It outlives the ssh that started it.
 */
#pragma once

/* With NULL the parent is at the other end of standard input and output. Otherwise it will call over TCP, and
 * the variable is the one in which the site's launcher says which host this is. */
_Noreturn void relay_run(const char *identity_variable);
