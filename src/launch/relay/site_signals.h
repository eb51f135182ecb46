/* site_signals.h - signals from a site's launcher, which takes the relay for the program.
 *
 * Slurm signals either every process of a step or, with proctrack/cgroup or pgid, only the relay. So the
 * relay tells its agent, which signals the ranks unless it has had the signal itself.
 */
#pragma once

/* Signals that come before the plan are dropped, since there is no rank yet. */
void site_signals_watch(void);
