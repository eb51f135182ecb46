/* doorway.h - where a relay that a site's launcher started waits for its parent to call over TCP.
 *
 * It announces its port and two fresh passwords on standard output, which the site's launcher brings to ours
 * alone. They go down the tree with the job's key. The parent says one, and the relay answers with the other,
 * so each is used once, and a stranger at either end learns nothing. After that call the port is closed.
 */
#pragma once

/* Runs the event loop until the parent has called, greets it, and returns the connection. */
int doorway_await_parent(const char *identity);
