/* withdrawal.h - taking sends back: for the program, or because their traffic has been ended. */
#pragma once

#include "msg/outgoing.h"

/* For a struct request_type. */
void withdrawal_cancel(struct request *request);
void withdrawal_recall(struct request *request);

/* Why the send's traffic has been ended, or NULL. */
struct error *withdrawal_cause(const struct send *send);

/* Fail the sends whose traffic has been ended, or take them back if the receiver has heard of them. */
void withdrawal_review(struct send *send);
void withdrawal_review_all(void);
