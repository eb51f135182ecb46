#include "transport/net/choice.h"

struct error *choice_agree(const struct fabric **fabric, struct uplink *uplink)
{
    (void)fabric;
    (void)uplink;
    return error_new(MPI_ERR_OTHER, "this build has no network transport");
}
