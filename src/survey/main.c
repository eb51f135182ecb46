/* The program that `keel info` runs to learn this node's networks. Their libraries start threads, install
 * signal handlers and cannot be unloaded, so they are kept out of `keel` itself.
 *
 * It prints a line for each network, fastest first: its name, "yes" or "no", and what it found or why not.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/text.h"
#include "transport/net/interfaces.h"
#include "transport/net/networks.h"

/* With no other node to aim at, the interface that others would reach this one by. */
static void guess_interface(char name[IF_NAMESIZE])
{
    char host[256] = "";
    struct contact self;
    gethostname(host, sizeof host - 1);
    interfaces_describe(host, &self);
    snprintf(name, IF_NAMESIZE, "lo");
    error_free(interfaces_find(&self, name));
}

static void report(struct uplink uplink)
{
    char description[128] = "";
    struct error *error = networks_rule_out(uplink.network);
    if (!error)
        error = networks[uplink.network].fabric->probe(uplink, description);
    char *detail = error ? error->message : description;
    text_make_printable(detail);
    printf("%s %s %s\n", networks[uplink.network].name, error ? "no" : "yes", detail);
    fflush(stdout); /* the next library may crash */
    error_free(error);
}

int main(void)
{
    struct error *error = settings_load();
    if (error) {
        error_free(error); /* `keel info` tells of it */
        return 1;
    }
    char interface[IF_NAMESIZE];
    guess_interface(interface);
    for (int network = 0; network < NETWORK_COUNT; network++)
        report((struct uplink){network, interface});
    return 0;
}
