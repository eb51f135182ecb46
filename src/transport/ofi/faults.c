#include "transport/ofi/faults.h"

#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "transport/ofi/library.h"
#include "transport/ofi/port.h"

enum { ANY_NETWORK = NETWORK_COUNT, ANY_NUMBER = 0 };

struct advice {
    int network;
    int number;
    const char *cause;
    const char *cure;
};

static const char raise_descriptors[] =
    "raise the limit on open files (ulimit -n): TCP takes one for each peer";
static const char raise_memlock[] = "raise the limit on locked memory: ulimit -l unlimited";
static const char get_vni[] =
    "start the job with the site's launcher, which gives it a Slingshot network id; on "
    "one node, with srun --network=single_node_vni";
static const char check_peer[] = "see first whether that rank has died; if not, have the site check the link";
static const char check_interface[] = "name an interface that reaches the other nodes in FI_TCP_IFACE";

/* In both tables the first row that fits counts, and the last fits all. */
static const struct advice setup_advice[] = {
    {ANY_NETWORK, FI_EMFILE, "too-many-open-files", raise_descriptors},
    {NETWORK_OFI_TCP, FI_ENOMEM, "allocation-failed", "run fewer ranks per node"},
    {NETWORK_OFI_TCP, FI_EADDRNOTAVAIL, "wrong-network-interface", check_interface},
    {ANY_NETWORK, FI_ENOMEM, "memlock-limit", raise_memlock},
    {ANY_NETWORK, FI_ENOSPC, "nic-contexts-exhausted", "run fewer ranks per node"},
    {ANY_NETWORK, FI_EBUSY, "nic-contexts-exhausted", "run fewer ranks per node"},
    {ANY_NETWORK, ANY_NUMBER, "no-network-provider",
     "FI_LOG_LEVEL=warn makes libfabric say why; FI_PROVIDER=tcp does without the card"},
};

static const struct advice transfer_advice[] = {
    {ANY_NETWORK, FI_EOVERRUN, "completion-queue-exhausted", "run fewer ranks per node"},
    {ANY_NETWORK, FI_EMFILE, "too-many-open-files", raise_descriptors},
    {ANY_NETWORK, FI_ENOMEM, "allocation-failed", "run fewer ranks per node, or raise ulimit -l"},
    {NETWORK_OFI_CXI, FI_EHOSTUNREACH, "slingshot-undeliverable", check_peer},
    {NETWORK_OFI_CXI, FI_ENOTCONN, "slingshot-vni-missing", get_vni},
    {NETWORK_OFI_VERBS, FI_EIO, "ib-retry-exceeded", check_peer},
    {NETWORK_OFI_TCP, FI_ENETUNREACH, "wrong-network-interface", check_interface},
    {NETWORK_OFI_TCP, FI_EHOSTUNREACH, "wrong-network-interface", check_interface},
    {ANY_NETWORK, ANY_NUMBER, "", check_peer},
};

static bool fits(const struct advice *advice, int number)
{
    return (advice->network == ANY_NETWORK || advice->network == (int)port.network) &&
           (advice->number == ANY_NUMBER || advice->number == number);
}

static struct error *advise(struct error *error, const struct advice *advice, int number)
{
    while (!fits(advice, number))
        advice++;
    return error_cure(error_cause(error, advice->cause), "%s", advice->cure);
}

static struct error *describe(const char *what, int number)
{
    return error_new(MPI_ERR_OTHER, "%s failed on %s with libfabric's provider %s: %s", what,
                     port.offer->domain_attr->name, port.offer->fabric_attr->prov_name,
                     libfabric.strerror(number));
}

struct error *faults_of_setup(const char *call, int result)
{
    return advise(describe(call, -result), setup_advice, -result);
}

struct error *faults_of_domain(int result)
{
    struct error *error = faults_of_setup("fi_domain", result);
    if (port.network == NETWORK_OFI_CXI && (result == -FI_ENOSYS || !getenv("SLINGSHOT_VNIS")))
        error_cure(error_cause(error, "slingshot-vni-missing"), "%s", get_vni);
    return error;
}

struct error *faults_of_transfer(const char *call, int result)
{
    return advise(describe(call, -result), transfer_advice, -result);
}

struct error *faults_of_entry(const struct fi_cq_err_entry *entry)
{
    int number = abs(entry->err);
    struct error *plain = describe("a transfer", number);
    char room[256] = "";
    const char *detail = fi_cq_strerror(port.queue, entry->prov_errno, entry->err_data, room, sizeof room);
    struct error *error =
        error_new(number == FI_ENOMEM ? MPI_ERR_NO_MEM : MPI_ERR_OTHER, "%s (its code %d: %s)",
                  plain->message, entry->prov_errno, detail ? detail : "unknown");
    error_free(plain);
    return advise(error, transfer_advice, number);
}

struct error *faults_of_event(const struct fi_eq_err_entry *event)
{
    char what[64];
    snprintf(what, sizeof what, "a packet of the provider's own (its code %d)", event->prov_errno);
    return faults_of_transfer(what, -abs(event->err));
}
