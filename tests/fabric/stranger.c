/* Calls on a libfabric endpoint on loopback, without the key of the job that owns it.
 *
 *   stranger PROVIDER PORT send BYTES...   sends packets of zeros
 *   stranger PROVIDER PORT read KEY...     asks for a byte of each region, and tells the outcome
 */
#include <arpa/inet.h>

#include "fabric/client.h"

static void deliver(fi_addr_t target, size_t bytes)
{
    struct iovec packet = {calloc(1, bytes), bytes};
    struct fi_msg message = {.msg_iov = &packet, .iov_count = 1, .addr = target};
    while (client_must_retry(fi_sendmsg(client.endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)))
        continue;
    client_await();
    free(packet.iov_base);
}

static void try_to_read(fi_addr_t target, uint64_t key)
{
    static char byte;
    while (client_must_retry(fi_read(client.endpoint, &byte, 1, NULL, target, 0, key, NULL)))
        continue;
    ssize_t result = -FI_EAGAIN;
    while (result == -FI_EAGAIN)
        result = fi_cq_read(client.queue, &(struct fi_cq_data_entry){0}, 1);
    if (result != 1)
        EXPECT(fi_cq_readerr(client.queue, &(struct fi_cq_err_entry){0}, 0) == 1);
    puts(result == 1 ? "read" : "refused");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    EXPECT(argc > 4);
    struct fi_info *hints = client_hints(argv[1]);
    hints->addr_format = FI_SOCKADDR_IN;
    hints->domain_attr->name = strdup("lo");
    EXPECT(client_find(hints) == 0);
    client_open(0);
    client_enable();

    struct sockaddr_in name = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}, {0}};
    fi_addr_t target = FI_ADDR_NOTAVAIL;
    EXPECT(fi_av_insert(client.addresses, &name, 1, &target, 0, NULL) == 1);
    for (int i = 4; i < argc; i++) {
        if (strcmp(argv[3], "send") == 0)
            deliver(target, strtoul(argv[i], NULL, 10));
        else
            try_to_read(target, strtoull(argv[i], NULL, 10));
    }
    client_close();
    return 0;
}
