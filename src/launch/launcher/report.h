/* report.h - the one report of a job, made from what the launcher has gathered. */
#pragma once

#include "doctor/report.h"
#include "launch/launcher/outcome.h"
#include "launch/plan.h"

/* The caller clears it. */
struct report report_of_outcome(const struct plan *plan, const struct outcome *outcome);

/* For a job of which no rank was started. */
struct report report_of_refusal(const struct error *error);
