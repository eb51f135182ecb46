/* Sends packets of zeros to a libfabric endpoint on loopback: stranger PROVIDER PORT BYTES... */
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

int main(int argc, char **argv)
{
    EXPECT(argc > 3);
    struct fi_info *hints = client_hints(argv[1]);
    hints->addr_format = FI_SOCKADDR_IN;
    hints->domain_attr->name = strdup("lo");
    EXPECT(client_find(hints) == 0);
    client_open(0);
    client_enable();

    struct sockaddr_in name = {AF_INET, htons(atoi(argv[2])), {htonl(INADDR_LOOPBACK)}, {0}};
    fi_addr_t target = FI_ADDR_NOTAVAIL;
    EXPECT(fi_av_insert(client.addresses, &name, 1, &target, 0, NULL) == 1);
    for (int i = 3; i < argc; i++)
        deliver(target, strtoul(argv[i], NULL, 10));
    client_close();
    return 0;
}
