/* survival.h - tells a warning that a job outlived from its last words. */
#pragma once

#include "doctor/explain/findings.h"

/* Whether the program's own output goes on after the last match of `warning`, before any failure. */
bool survival_follows(const struct findings *findings, const struct rule *warning);

/* Whether a job that prints this has failed. */
bool rule_proves_failure(const struct rule *rule);
