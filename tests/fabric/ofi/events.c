/* events.c - the event queue, where efa tells of failures that belong to none of the caller's operations. */
#include "strict.h"

static struct {
    struct fid_eq fid;
    bool is_open;
    int unread_count;
} events;

void events_add_failure(void)
{
    events.unread_count += endpoint.has_events;
}

static ssize_t read_error(struct fid_eq *fid, struct fi_eq_err_entry *failure, uint64_t flags)
{
    if (events.unread_count == 0)
        return -FI_EAGAIN;
    events.unread_count--;
    *failure = (struct fi_eq_err_entry){.err = profile->peer_error, .prov_errno = profile->peer_error};
    return sizeof *failure;
}

static int close_events(struct fid *fid)
{
    if (endpoint.has_events)
        broken("close-order", "the event queue is closed before its endpoint");
    events.is_open = false;
    return 0;
}

bool events_are_open(void)
{
    return events.is_open;
}

int events_open(struct fid_fabric *parent, struct fi_eq_attr *attributes, struct fid_eq **opened,
                void *context)
{
    static struct fi_ops basics = {.close = close_events};
    static struct fi_ops_eq calls = {.readerr = read_error};
    require_modelled(!events.is_open && attributes->wait_obj == FI_WAIT_NONE,
                     "a second event queue, or one to wait on");
    events.fid.fid = (struct fid){FI_CLASS_EQ, context, complete_table(&basics, sizeof basics)};
    events.fid.ops = complete_table(&calls, sizeof calls);
    events.is_open = true;
    events.unread_count = 0;
    *opened = &events.fid;
    return 0;
}
