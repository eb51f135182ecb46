/* report_file.h - the JSON that `--report FILE` leaves behind, for a job that ends in any way. */
#pragma once

#include "base/error.h"
#include "doctor/report.h"

/* Empties the file now, so that a bad path is refused early and an older job's report is never taken for
 * this one's. Without this call there is no file. */
struct error *report_file_open(const char *path);

/* Returns the exit status, which differs from `status` only if a good job's report is lost. */
int report_file_write(const struct report *report, int status);
