/* absent.c - stands for this folder in a build without UCX's headers. */
#include "transport/ucx/ucx.h"

static struct error *absence(void)
{
    return error_cure(error_new(MPI_ERR_OTHER, "Keel was built without UCX's headers"),
                      "install libucx-dev (ucx-devel on Red Hat and SUSE) and build Keel again");
}

static struct error *absent_probe(struct uplink uplink, char description[128])
{
    (void)uplink;
    description[0] = '\0';
    return absence();
}

static struct error *absent_open(struct uplink uplink, const struct fabric_needs *needs,
                                 struct fabric_traits *traits)
{
    (void)uplink;
    (void)needs;
    (void)traits;
    return absence();
}

const struct fabric ucx_fabric = {.probe = absent_probe, .open = absent_open};
