/* survival.h - tells a warning that a job outlived from its last words. */
#pragma once

#include "doctor/explain/findings.h"

/* Whether the program's own output goes on after the last match of `warning`, before any failure; or had
 * come to its end before it. */
bool survival_follows(const struct findings *findings, const struct rule *warning);

/* Whether the log holds anything that no job prints and then succeeds. */
bool findings_prove_failure(const struct findings *findings);

/* Forgets the rarely survivable errors that a whole run follows, if nothing else shows a failure. */
void survival_forget_mishaps(struct findings *findings);
