/* whereabouts.h - TASK_LOCATE: the line at which each of many processes stands. */
#pragma once

#include "launch/trace/tasks.h"

void whereabouts_answer(const struct whereabouts *questions, int count);
