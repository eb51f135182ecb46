/* norms.h - what is normal for a node: the median of the nodes that are like it. */
#pragma once

#include "doctor/check/exam.h"

struct norm {
    int64_t value; /* of two in the middle, the higher; 0 if the node's own value is not known */
    bool is_firm;  /* three nodes or more stand behind it, and most of them come within a tenth of it */
};

/* Nodes with equal keys are alike. A negative key leaves the node out, as does a value of 0. */
typedef int64_t likeness(const struct exam *exam);

/* For each node, the norm of the value at `offset` in its exam. The caller frees the array. */
struct norm *norms_find(const struct exam exams[], int count, size_t offset, likeness *key_of);
