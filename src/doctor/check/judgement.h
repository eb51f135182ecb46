/* judgement.h - from the exams of some nodes to what is wrong with each. Nothing here measures or prints. */
#pragma once

#include "doctor/check/exam.h"

/* Each array has an entry for every node. A node whose exam has not reached EXAM_MEASURED is passed over. */
struct checkup {
    int count;
    const char **names;
    struct exam *exams;
    struct findings *findings;
};

/* These add findings: about the nodes themselves, and about the links between them. */
void judgement_of_nodes(struct checkup *checkup);

/* False if messages failed between two nodes, and neither can be blamed. */
bool judgement_of_links(struct checkup *checkup);
