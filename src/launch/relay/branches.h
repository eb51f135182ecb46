/* branches.h - everything below the launcher or a relay, made to look like one agent.
 *
 * Frames going down are sent to the branches that they concern. Frames coming up are combined, or dropped if
 * they are no news, so that the work of one process follows its fan-out and not the job's size.
 *
 * Death: see healing.h.
 */
#pragma once

#include "launch/channel.h"
#include "launch/plan.h"

/* Starts this host's agent. Call it before starting a thread or an event loop. */
void branches_fork_agent(void);

/* Shares out the plan's hosts. `own_node` is that of the forked agent, or NO_HOST. The callback gets the
 * frames that go further up, and empties them. */
void branches_open(struct plan *plan, int own_node,
                   void (*pass_up)(enum frame_kind kind, struct evbuffer *body));

/* Starts to reach the other hosts. A FRAME_END gives up on those that have not answered by then. */
void branches_dial(void);

void branches_send(enum frame_kind kind, const void *body, size_t length);

/* Sends an empty frame that is no business of the agent's. */
void branches_tell_relays(enum frame_kind kind);

/* Repeats the questions that a lost parent has left open. */
void branches_ask_again(void);

/* Waits until everything sent is on its way. */
void branches_flush(void);

/* Hangs up, which ends whatever is still running below, and waits for that. */
void branches_close(void);

/* Ends this host's share only, and leaves the relays below to whoever may call them. */
void branches_desert(void);
