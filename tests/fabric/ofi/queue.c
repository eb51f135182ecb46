/* queue.c - completion queues that hold no more than was asked for, and give it out in a seeded order. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "strict.h"

void queue_add(struct queue *queue, struct completion completion)
{
    if (queue->count == queue->size)
        broken("queue-overrun", "a completion comes to a full queue of %zu", queue->size);
    queue->entries[queue->count++] = completion;
}

/* Whether a receive buffer goes back to the caller with this entry. That is its last, whatever the order: the
 * last message, or an entry of its own in the slot that the message has left. */
static bool releases(struct queue *queue, const struct completion *completion)
{
    struct operation *receive = completion->operation;
    if (completion->is_release)
        return true;
    if (--receive->unread_count > 0 || !list_is_empty(&receive->posted_link))
        return false;
    if (!receive->is_multiple || (!receive->is_cancelled && chance_below(2) == 0))
        return true;
    queue_add(queue, (struct completion){receive, .error = receive->is_cancelled ? FI_ECANCELED : 0,
                                         .is_release = true});
    return false;
}

/* The shorter formats are prefixes of this one. */
static struct fi_cq_tagged_entry take_first(struct queue *queue)
{
    struct completion completion = queue->entries[0];
    queue->entries[0] = queue->entries[--queue->count];
    struct operation *operation = completion.operation;
    if (!operation)
        return (struct fi_cq_tagged_entry){.flags = FI_MSG | FI_SEND};

    struct fi_cq_tagged_entry entry = {operation->context, .len = completion.bytes, .buf = completion.start};
    if (!completion.is_release)
        entry.flags = operation->kind | (operation->kind & (FI_READ | FI_WRITE) ? FI_RMA : FI_MSG);
    if (operation->kind != FI_RECV || releases(queue, &completion)) {
        entry.flags |= operation->is_multiple ? FI_MULTI_RECV : 0;
        operation_end(operation);
    }
    return entry;
}

static void bring_one_to_front(struct queue *queue)
{
    struct completion *chosen = &queue->entries[chance_below((int)queue->count)];
    struct completion first = queue->entries[0];
    queue->entries[0] = *chosen;
    *chosen = first;
    queue->has_error_first = queue->entries[0].error != 0;
}

static ssize_t read_queue(struct fid_cq *fid, void *entries, size_t most)
{
    struct queue *queue = (struct queue *)fid;
    enter();
    endpoint.refusals_since_poll = 0;
    wire_drain();
    size_t count = 0;
    while (count < most && queue->count > 0 && !queue->has_error_first) {
        bring_one_to_front(queue);
        if (queue->has_error_first)
            break;
        struct fi_cq_tagged_entry entry = take_first(queue);
        memcpy((char *)entries + count++ * queue->entry_bytes, &entry, queue->entry_bytes);
        if (chance_below(16) == 0)
            break; /* so that some completions are late */
    }
    leave();
    if (count > 0)
        return (ssize_t)count;
    return queue->has_error_first ? -FI_EAVAIL : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *fid, struct fi_cq_err_entry *failure, uint64_t flags)
{
    struct queue *queue = (struct queue *)fid;
    if (failure->err_data_size > 0 && !failure->err_data)
        broken("error-entry", "err_data_size is an input, and says %zu bytes at NULL",
               failure->err_data_size);
    if (!queue->has_error_first)
        return -FI_EAGAIN;
    queue->has_error_first = false;
    failure->err = failure->prov_errno = queue->entries[0].error;
    failure->err_data_size = 0;
    struct fi_cq_tagged_entry entry = take_first(queue);
    memcpy(failure, &entry, sizeof entry);
    return 1;
}

static const char *describe_error(struct fid_cq *fid, int error, const void *data, char *text, size_t bytes)
{
    if (text && bytes > 0)
        *stpncpy(text, real.strerror(error), bytes - 1) = '\0';
    return real.strerror(error);
}

/* What is queued here does not show on the descriptor, so a caller that sleeps without asking stays asleep.
 */
int queue_try_wait(struct fid_fabric *fabric, struct fid **queues, int count)
{
    enter();
    wire_drain();
    bool can_sleep = wire_can_sleep();
    for (int i = 0; i < count; i++) {
        const struct queue *queue = (struct queue *)queues[i];
        if (queue->wait_fd < 0)
            broken("wait-object", "fi_trywait on a queue that has none");
        can_sleep &= queue->count == 0;
    }
    leave();
    return can_sleep ? 0 : -FI_EAGAIN;
}

static int control_queue(struct fid *fid, int command, void *argument)
{
    const struct queue *queue = (struct queue *)fid;
    require_modelled(command == FI_GETWAIT, "a command to a completion queue");
    if (queue->wait_fd < 0)
        return -FI_ENODATA;
    *(int *)argument = queue->wait_fd;
    return 0;
}

static int close_queue(struct fid *fid)
{
    struct queue *queue = (struct queue *)fid;
    if (queue == endpoint.transmit_queue || queue == endpoint.receive_queue)
        broken("close-order", "a completion queue is closed before its endpoint");
    if (queue->wait_fd >= 0)
        close(queue->wait_fd);
    free(queue->entries);
    free(queue);
    domain.child_count--;
    return 0;
}

int queue_open(struct fid_domain *parent, struct fi_cq_attr *attributes, struct fid_cq **opened,
               void *context)
{
    static struct fi_ops basics = {.close = close_queue, .control = control_queue};
    static struct fi_ops_cq calls = {.read = read_queue, .readerr = read_error, .strerror = describe_error};
    static const size_t entry_bytes[] = {[FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
                                         [FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
                                         [FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
                                         [FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry)};
    bool wants_fd = attributes->wait_obj == FI_WAIT_FD;
    require_modelled(wants_fd || attributes->wait_obj == FI_WAIT_NONE, "this kind of wait object");
    require_modelled(attributes->format != FI_CQ_FORMAT_UNSPEC, "a completion queue of no stated format");
    if (wants_fd && !profile->has_wait_fd)
        return -FI_ENOSYS;

    struct queue *queue = allocate(sizeof *queue);
    queue->fid.fid = (struct fid){FI_CLASS_CQ, context, complete_table(&basics, sizeof basics)};
    queue->fid.ops = complete_table(&calls, sizeof calls);
    queue->size = attributes->size ? attributes->size : DEFAULT_QUEUE_SIZE;
    queue->entries = allocate(queue->size * sizeof *queue->entries);
    queue->entry_bytes = entry_bytes[attributes->format];
    queue->wait_fd = wants_fd ? fcntl(wire_fd(), F_DUPFD_CLOEXEC, 0) : -1;
    domain.child_count++;
    *opened = &queue->fid;
    return 0;
}
