/* client.h - the steps of a small libfabric program, for test programs that use no part of Keel. */
#pragma once

#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static struct {
    void *library;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_eq *events; /* NULL unless the program opens it */
    struct fid_ep *endpoint;
} client;

static inline void expect(bool is_true, const char *condition, int line)
{
    if (is_true)
        return;
    fprintf(stderr, "line %d: expected %s\n", line, condition);
    _Exit(1);
}

static inline struct fi_info *client_hints(const char *provider)
{
    client.library = dlopen("libfabric.so.1", RTLD_NOW);
    EXPECT(client.library && provider);
    __typeof__(fi_dupinfo) *duplicate = dlsym(client.library, "fi_dupinfo");
    struct fi_info *hints = duplicate(NULL);
    hints->caps = FI_MSG | FI_RMA | FI_MULTI_RECV;
    hints->ep_attr->type = FI_EP_RDM;
    hints->fabric_attr->prov_name = strdup(provider);
    return hints;
}

static inline int client_find(const struct fi_info *hints)
{
    __typeof__(fi_getinfo) *find = dlsym(client.library, "fi_getinfo");
    return find(FI_VERSION(1, 17), NULL, NULL, 0, hints, &client.info);
}

/* Opens everything, and binds nothing yet. */
static inline void client_open(size_t queue_size)
{
    __typeof__(fi_fabric) *open_fabric = dlsym(client.library, "fi_fabric");
    struct fi_cq_attr queue = {.size = queue_size, .format = FI_CQ_FORMAT_DATA};
    EXPECT(open_fabric(client.info->fabric_attr, &client.fabric, NULL) == 0);
    EXPECT(fi_domain(client.fabric, client.info, &client.domain, NULL) == 0);
    EXPECT(fi_av_open(client.domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &client.addresses, NULL) ==
           0);
    EXPECT(fi_cq_open(client.domain, &queue, &client.queue, NULL) == 0);
    EXPECT(fi_endpoint(client.domain, client.info, &client.endpoint, NULL) == 0);
}

static inline void client_enable(void)
{
    EXPECT(fi_ep_bind(client.endpoint, &client.addresses->fid, 0) == 0);
    EXPECT(fi_ep_bind(client.endpoint, &client.queue->fid, FI_TRANSMIT | FI_RECV) == 0);
    EXPECT(!client.events || fi_ep_bind(client.endpoint, &client.events->fid, 0) == 0);
    EXPECT(fi_enable(client.endpoint) == 0);
}

static inline void client_close(void)
{
    EXPECT(fi_close(&client.endpoint->fid) == 0);
    EXPECT(fi_close(&client.queue->fid) == 0);
    EXPECT(fi_close(&client.addresses->fid) == 0);
    EXPECT(fi_close(&client.domain->fid) == 0);
    EXPECT(!client.events || fi_close(&client.events->fid) == 0);
    EXPECT(fi_close(&client.fabric->fid) == 0);
}

/* For a loop round a post: makes progress, and takes no completion. */
static inline bool client_must_retry(ssize_t result)
{
    EXPECT(result == 0 || result == -FI_EAGAIN);
    if (result == -FI_EAGAIN)
        fi_cq_read(client.queue, NULL, 0);
    return result == -FI_EAGAIN;
}

static inline struct fi_cq_data_entry client_await(void)
{
    struct fi_cq_data_entry entry;
    ssize_t result = -FI_EAGAIN;
    while (result == -FI_EAGAIN)
        result = fi_cq_read(client.queue, &entry, 1);
    EXPECT(result == 1);
    return entry;
}
