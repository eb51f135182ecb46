/* service.h - what a launcher does for the ranks that it started. There is one table for each protocol. */
#pragma once

#include <stdbool.h>

#include "boot/boot.h"

struct service {
    const char *name;

    /* Whether the environment says that such a launcher started this process. */
    bool (*is_offered)(void);

    /* Sets `rank`, `size` and `appnum`, and whatever else of `job` the launcher knows. */
    struct error *(*join)(struct job *joined);

    /* May be NULL. For a launcher that has no map: any number that stands for a rank's node, or -1. */
    int64_t (*node_of)(int rank);

    /* May be NULL. Called by every rank. If the map that `join` gave is wrong, empties it in all. */
    struct error *(*check_map)(struct job *joined);

    /* As in exchange.h. `barrier` is NULL where it would cost no less than `fence`. */
    struct error *(*put)(const char *name, const void *value, int bytes);
    struct error *(*fence)(void);
    struct error *(*barrier)(void);
    struct error *(*get)(int rank, const char *name, void *value, int *bytes);

    /* Only where a job can survive deaths. Replaces `value` by the first that any rank has proposed under
     * this name. No death can make the answer differ between ranks. */
    struct error *(*settle)(const char *name, void *value, int bytes);

    /* These may be NULL. `notice` has a message printed unless one of its kind has been, anywhere in the job.
     */
    void (*notice)(enum notice kind, const struct error *notice);
    void (*leave)(void);
    void (*abort)(int status);
};

/* The one that this rank joined through, or NULL if it is alone. */
extern const struct service *service;

/* An error for a conversation with the launcher that went wrong. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) struct error *service_failure(const char *format, ...);

/* The value of a launcher's variable, or `otherwise` if that is no whole number. */
int service_variable(const char *name, int otherwise);
