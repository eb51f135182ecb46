/* autopsy.h - TASK_BACKTRACE: the backtrace of a rank that waits to die. */
#pragma once

#include "launch/trace/tasks.h"

void autopsy_perform(const struct dying_process *dying);
