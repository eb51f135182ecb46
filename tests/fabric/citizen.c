/* Keeps every rule of the strict fabric, and prints what it met there as "name value" lines. */
#include "fabric/loopback.h"

enum { MESSAGE_COUNT = 60, SLAB_COUNT = 10, FILLED_SLABS = 4, SLAB_BYTES = 200, REGISTRATION_COUNT = 150 };
enum { WRITE_COUNT = 10 };

static void pass_messages(void)
{
    struct area slabs = new_area(FI_RECV);
    for (int i = 0; i < SLAB_COUNT; i++)
        post_receive((struct area){slabs.start + i * SLAB_BYTES, NULL, slabs.descriptor}, SLAB_BYTES,
                     FI_MULTI_RECV, new_context());
    while (client_must_retry(fi_inject(client.endpoint, &(int64_t){0}, sizeof(int64_t), SELF)))
        continue;
    retry_count = 0; /* the connection is up */
    for (int64_t number = 1; number < MESSAGE_COUNT; number++)
        inject(&number, sizeof number);

    int overtaking = 0, unaligned = 0, released = 0;
    uint64_t seen = 0;
    while (seen != ((uint64_t)1 << MESSAGE_COUNT) - 1 || released < FILLED_SLABS) {
        struct fi_cq_data_entry entry = client_await();
        released += !!(entry.flags & FI_MULTI_RECV);
        if (!(entry.flags & FI_RECV))
            continue;
        int64_t number = 0;
        memcpy(&number, entry.buf, sizeof number);
        EXPECT(entry.len == sizeof number && number < MESSAGE_COUNT && !(seen >> number & 1));
        overtaking += seen >> number != 0;
        unaligned += (uintptr_t)entry.buf % sizeof number != 0;
        seen |= (uint64_t)1 << number;
    }
    printf("retries %d\novertaking %d\nunaligned %d\nreleased %d\n", retry_count, overtaking, unaligned,
           released);
}

static void read_a_region(void)
{
    struct area source = new_area(FI_SEND | FI_REMOTE_READ), target = new_area(FI_RECV | FI_READ);
    size_t bytes = client.info->ep_attr->max_msg_size;
    for (int i = 0; i < AREA_BYTES; i++)
        source.start[i] = (char)(i % 251);
    read_into(target, bytes, remote_address(source) + 5, fi_mr_key(source.region));
    EXPECT(memcmp(target.start, source.start + 5, bytes) == 0 && target.start[bytes] == 0);
    EXPECT(fi_close(&source.region->fid) == 0 && fi_close(&target.region->fid) == 0);
}

/* Says how many writes were complete before their data had arrived. */
static int count_late_writes(struct area source, struct area target, uint64_t level)
{
    int late = 0;
    for (int i = 0; i < WRITE_COUNT; i++) {
        source.start[0]++;
        post_write(source, 1, target, 0, level);
        EXPECT(client_await().flags == (FI_RMA | FI_WRITE));
        late += target.start[0] != source.start[0];
        while (target.start[0] != source.start[0])
            fi_cq_read(client.queue, NULL, 0);
    }
    return late;
}

static void write_a_region(void)
{
    struct area source = new_area(FI_SEND | FI_WRITE), target = new_area(FI_RECV | FI_REMOTE_WRITE);
    printf("late_writes %d\n", count_late_writes(source, target, FI_TRANSMIT_COMPLETE));
    EXPECT(count_late_writes(source, target, FI_DELIVERY_COMPLETE) == 0);
    EXPECT(fi_close(&source.region->fid) == 0 && fi_close(&target.region->fid) == 0);
}

static void count_refusals(void)
{
    struct area area = {0};
    int refused = 0;
    for (int i = 0; i < REGISTRATION_COUNT; i++) {
        int result = try_register(&area, FI_REMOTE_READ, 0);
        EXPECT(result == -FI_ENOMEM || fi_close(&area.region->fid) == 0);
        refused += result != 0;
    }
    printf("refused %d\n", refused);
}

static void try_wait_fd(void)
{
    struct fid_cq *queue = NULL;
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_DATA, .wait_obj = FI_WAIT_FD};
    printf("wait_fd %d\n", fi_cq_open(client.domain, &attributes, &queue, NULL) == 0);
    EXPECT(!queue || fi_close(&queue->fid) == 0);
}

int main(void)
{
    struct fi_info *hints = usual_hints();
    hints->domain_attr->mr_mode = 0;
    EXPECT(client_find(hints) == -FI_ENODATA);

    start();
    read_a_region();
    write_a_region();
    count_refusals();
    try_wait_fd();
    client_close();
    start();
    pass_messages();
    return 0;
}
