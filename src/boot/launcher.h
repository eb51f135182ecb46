/* launcher.h - recognising the launcher that started this process.
 *
 * The environment cannot tell: launches nest, and each inherits the variables of those around it. So every
 * launcher whose variables are set is traced to the ancestor that stands for it, and the nearest one counts.
 */
#pragma once

#include <sys/types.h>

#include "boot/service.h"

struct launcher {
    const struct service *service; /* NULL if there is none to join through */
    pid_t pid;                     /* of its process on this node, or 0 if that is not known */
};

/* Whether any launcher has left its variables. This costs no system call. */
bool launcher_is_suspected(void);

/* Obeys KEEL_LAUNCHER. It is an error if the process may be one of several ranks and cannot join them. */
struct error *launcher_recognise(struct launcher *launcher);
