/* Breaks one rule of the strict fabric: offender NUMBER. With no argument it lists "RULE PROFILE" for each.
 */
#include <pthread.h>

#include "base/compiler.h"
#include "fabric/loopback.h"

static const char zeros[1024];

static void call_what_is_not_modelled(void)
{
    start();
    fi_inject_write(client.endpoint, zeros, 8, SELF, 0, 0);
}

static void enable_unbound_endpoint(void)
{
    open_with(usual_hints(), 8);
    fi_enable(client.endpoint);
}

static void send_before_enabling(void)
{
    open_with(usual_hints(), 8);
    inject(zeros, 8);
}

static void set_minimum_after_enabling(void)
{
    start();
    set_minimum();
}

/* Whichever is wrong for this release. */
static void set_minimum_before_and_after_enabling(void)
{
    open_with(usual_hints(), 8);
    EXPECT(fi_eq_open(client.fabric, &(struct fi_eq_attr){0}, &client.events, NULL) == 0);
    set_minimum();
    client_enable();
    set_minimum();
}

static void enable_without_event_queue(void)
{
    open_with(usual_hints(), 8);
    client_enable();
}

static void close_event_queue_first(void)
{
    start();
    fi_close(&client.events->fid);
}

static void open_second_domain_listed(void)
{
    EXPECT(client_find(usual_hints()) == 0);
    client.info = client.info->next;
    client_open(8);
}

static void open_xrc_domain(void)
{
    setenv("FI_OFI_RXM_USE_SRX", "1", true);
    open_second_domain_listed();
}

static void ask_for_huge_pages_and_fork_safety(void)
{
    setenv("FI_EFA_USE_HUGE_PAGE", "1", true);
    setenv("RDMAV_FORK_SAFE", "1", true);
    start();
}

static void use_unrequested_capability(void)
{
    struct fi_info *hints = usual_hints();
    hints->caps &= ~FI_MULTI_RECV;
    start_with(hints, 8);
    post_receive(new_area(FI_RECV), 1000, FI_MULTI_RECV, new_context());
}

static void send_to_unknown_address(void)
{
    start();
    fi_inject(client.endpoint, zeros, 8, SELF + 1);
}

static void outgrow_the_universe(void)
{
    start();
    for (int i = 0; i < 256; i++)
        insert_self();
}

static void close_domain_first(void)
{
    start();
    fi_close(&client.domain->fid);
}

static void close_endpoint_before_region(void)
{
    start();
    new_area(FI_REMOTE_READ);
    fi_close(&client.endpoint->fid);
}

static void bind_region_too_early(void)
{
    struct area area = {0};
    open_with(usual_hints(), 8);
    EXPECT(try_register(&area, FI_REMOTE_READ, 0) == 0);
    fi_mr_bind(area.region, &client.endpoint->fid, 0);
}

static void enable_unbound_region(void)
{
    struct area area = {0};
    start();
    EXPECT(try_register(&area, FI_REMOTE_READ, 0) == 0);
    fi_mr_enable(area.region);
}

static void close_region_in_use(void)
{
    start();
    struct area area = new_area(FI_RECV);
    post_receive(area, 8, 0, new_context());
    fi_close(&area.region->fid);
}

static void unmap_open_region(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    munmap(area.start, AREA_BYTES);
    fi_close(&area.region->fid);
}

static void read_remapped_region(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    map_at(area.start, PROT_READ | PROT_WRITE);
    read_into(new_area(FI_READ), 8, remote_address(area), fi_mr_key(area.region));
}

static void register_read_only_memory_for_writing(void)
{
    start();
    try_register(&(struct area){.start = map_at(NULL, PROT_READ)}, FI_READ, 0);
}

static void start_with_own_keys(void)
{
    struct fi_info *hints = usual_hints();
    hints->domain_attr->mr_mode &= ~FI_MR_PROV_KEY;
    start_with(hints, 8);
}

static void choose_wide_key(void)
{
    start_with_own_keys();
    keyed_area(FI_REMOTE_READ, (uint64_t)1 << 32);
}

static void choose_key_twice(void)
{
    start_with_own_keys();
    keyed_area(FI_REMOTE_READ, 700);
    keyed_area(FI_REMOTE_READ, 700);
}

static void omit_descriptor(void)
{
    start();
    post_send((struct area){.start = (char *)zeros}, 8, new_context());
}

static void use_closed_descriptor(void)
{
    start();
    struct area area = new_area(FI_SEND);
    fi_close(&area.region->fid);
    post_send(area, 8, new_context());
}

static void send_past_region(void)
{
    start();
    struct area area = new_area(FI_SEND);
    area.start += AREA_BYTES - 7;
    post_send(area, 8, new_context());
}

static void read_into_send_region(void)
{
    start();
    struct area area = new_area(FI_SEND | FI_REMOTE_READ);
    read_into(area, 8, remote_address(area), fi_mr_key(area.region));
}

static void cut_key_short(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    read_into(new_area(FI_READ), 8, remote_address(area), (uint32_t)fi_mr_key(area.region));
}

static void take_key_before_enabling(void)
{
    struct area area = {0};
    start();
    EXPECT(try_register(&area, FI_REMOTE_READ, 0) == 0);
    uint64_t key = fi_mr_key(area.region);
    EXPECT(fi_mr_bind(area.region, &client.endpoint->fid, 0) == 0 && fi_mr_enable(area.region) == 0);
    read_into(new_area(FI_READ), 8, 0, key);
}

static void read_closed_region(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    uint64_t key = fi_mr_key(area.region);
    fi_close(&area.region->fid);
    read_into(new_area(FI_READ), 8, remote_address(area), key);
}

static void read_private_region(void)
{
    start();
    struct area area = new_area(FI_READ);
    read_into(area, 8, remote_address(area), fi_mr_key(area.region));
}

static void read_past_region(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    read_into(new_area(FI_READ), 8, remote_address(area) + AREA_BYTES - 7, fi_mr_key(area.region));
}

static void confuse_offset_and_address(void)
{
    start();
    struct area area = new_area(FI_REMOTE_READ);
    read_into(new_area(FI_READ), 8, (uintptr_t)area.start - remote_address(area), fi_mr_key(area.region));
}

static void write_and_wait(uint64_t local_access, uint64_t remote_access, size_t offset)
{
    start();
    post_write(new_area(local_access), 8, new_area(remote_access), offset, FI_DELIVERY_COMPLETE);
    client_await();
}

static void write_from_read_region(void)
{
    write_and_wait(FI_READ, FI_REMOTE_WRITE, 0);
}

static void write_to_readable_region(void)
{
    write_and_wait(FI_WRITE, FI_REMOTE_READ, 0);
}

static void write_to_region_that_cannot_receive(void)
{
    write_and_wait(FI_WRITE, FI_REMOTE_WRITE, 0);
}

static void write_past_region(void)
{
    write_and_wait(FI_WRITE, FI_REMOTE_WRITE, AREA_BYTES - 7);
}

static void close_region_under_write(void)
{
    start();
    struct area target = new_area(FI_REMOTE_WRITE);
    post_write(new_area(FI_WRITE), 8, target, 0, FI_DELIVERY_COMPLETE);
    fi_close(&target.region->fid);
    client_await();
}

static void change_written_buffer(void)
{
    start();
    struct area source = new_area(FI_WRITE);
    post_write(source, 8, new_area(FI_REMOTE_WRITE), 0, FI_DELIVERY_COMPLETE);
    source.start[7]++;
    client_await();
}

static void omit_context(void)
{
    start();
    post_send(new_area(FI_SEND), 8, NULL);
}

static void reuse_context(void)
{
    void *context = new_context();
    start();
    post_send(new_area(FI_SEND), 8, context);
    post_send(new_area(FI_SEND), 8, context);
}

static void change_context(void)
{
    struct fi_context2 *context = new_context();
    start();
    post_send(new_area(FI_SEND), 8, context);
    context->internal[7] = NULL;
    client_await();
}

static void change_buffer(void)
{
    start();
    struct area area = new_area(FI_SEND);
    post_send(area, 99, new_context());
    area.start[98]++;
    client_await();
}

static void send_two_buffers(void)
{
    struct iovec buffers[2] = {{(char *)zeros, 8}, {(char *)zeros, 8}};
    start();
    fi_sendmsg(client.endpoint, &(struct fi_msg){buffers, NULL, 2, SELF, new_context(), 0}, 0);
}

static void inject_too_much(void)
{
    start();
    inject(zeros, client.info->tx_attr->inject_size + 1);
}

static void send_by_rendezvous(void)
{
    start();
    post_send(new_area(FI_SEND), 4098, new_context());
}

static void read_too_much(void)
{
    start();
    struct area area = new_area(FI_READ | FI_REMOTE_READ);
    read_into(area, client.info->ep_attr->max_msg_size + 1, remote_address(area), fi_mr_key(area.region));
}

static void send_past_minimum(void)
{
    start();
    post_receive(new_area(FI_RECV), AREA_BYTES, FI_MULTI_RECV, new_context());
    inject(zeros, LONGEST_MESSAGE + 1);
    client_await();
}

static void overfill_receive(void)
{
    start();
    post_receive(new_area(FI_RECV), 7, 0, new_context());
    inject(zeros, 8);
    client_await();
}

static void send_without_flow_control(size_t posted_bytes, size_t queue_size)
{
    start_with(usual_hints(), queue_size);
    post_receive(new_area(FI_RECV), posted_bytes, FI_MULTI_RECV, new_context());
    for (int i = 0; i < 500; i++)
        inject(zeros, 8);
}

static void overrun_queue(void)
{
    send_without_flow_control(AREA_BYTES, 16);
}

static void overrun_posted_buffers(void)
{
    send_without_flow_control(1000, 1024);
}

static void post_a_receive_for_each_message(void)
{
    start();
    struct area area = new_area(FI_RECV);
    for (int i = 0; i < 100; i++)
        post_receive(area, 8, 0, new_context());
}

static void retry_without_polling(void)
{
    start();
    for (int i = 0; i < 1000000; i++)
        fi_inject(client.endpoint, zeros, 8, SELF);
}

static void wait_without_wait_object(void)
{
    start();
    fi_trywait(client.fabric, (struct fid *[]){&client.queue->fid}, 1);
}

static void leave_error_entry_dirty(void)
{
    start();
    fi_cq_readerr(client.queue, &(struct fi_cq_err_entry){.err_data_size = 8}, 0);
}

static void *poll_for_ever(void *unused)
{
    for (;;)
        fi_cq_read(client.queue, NULL, 0);
    return unused;
}

static void poll_from_two_threads(void)
{
    pthread_t thread;
    start();
    EXPECT(pthread_create(&thread, NULL, poll_for_ever, NULL) == 0);
    poll_for_ever(NULL);
}

static const struct {
    const char *rule, *profile;
    void (*commit)(void);
} offences[] = {
    {"not-modelled", "cxi", call_what_is_not_modelled},
    {"endpoint-bound", "efa", enable_unbound_endpoint},
    {"enable-order", "cxi", send_before_enabling},
    {"enable-order", "verbs", set_minimum_after_enabling},
    {"enable-order", "efa", set_minimum_before_and_after_enabling},
    {"event-queue", "efa", enable_without_event_queue},
    {"close-order", "efa", close_event_queue_first},
    {"wrong-card", "verbs", open_second_domain_listed},
    {"wrong-card", "verbs", open_xrc_domain},
    {"fork-and-huge-pages", "efa", ask_for_huge_pages_and_fork_safety},
    {"capability", "efa", use_unrequested_capability},
    {"unknown-address", "efa", send_to_unknown_address},
    {"universe-size", "verbs", outgrow_the_universe},
    {"close-order", "verbs", close_domain_first},
    {"regions-first", "cxi", close_endpoint_before_region},
    {"region-bind", "cxi", bind_region_too_early},
    {"region-enable", "cxi", enable_unbound_region},
    {"region-in-use", "verbs", close_region_in_use},
    {"region-mapped", "efa", unmap_open_region},
    {"region-remapped", "cxi", read_remapped_region},
    {"region-writable", "verbs", register_read_only_memory_for_writing},
    {"key-width", "cxi", choose_wide_key},
    {"key-unique", "cxi", choose_key_twice},
    {"descriptor-missing", "verbs", omit_descriptor},
    {"descriptor-valid", "cxi", use_closed_descriptor},
    {"local-bounds", "efa", send_past_region},
    {"local-access", "verbs", read_into_send_region},
    {"remote-key", "cxi", cut_key_short},
    {"remote-key", "cxi", take_key_before_enabling},
    {"remote-key", "efa", read_closed_region},
    {"remote-access", "verbs", read_private_region},
    {"remote-bounds", "efa", read_past_region},
    {"remote-bounds", "cxi", confuse_offset_and_address},
    {"remote-bounds", "verbs", confuse_offset_and_address},
    {"local-access", "efa", write_from_read_region},
    {"remote-access", "cxi", write_to_readable_region},
    {"written-by-reading", "efa", write_to_region_that_cannot_receive},
    {"remote-bounds", "verbs", write_past_region},
    {"remote-key", "verbs", close_region_under_write},
    {"buffer-changed", "cxi", change_written_buffer},
    {"context-missing", "efa", omit_context},
    {"context-reused", "cxi", reuse_context},
    {"context-changed", "verbs", change_context},
    {"buffer-changed", "efa", change_buffer},
    {"iov-limit", "cxi", send_two_buffers},
    {"inject-size", "cxi", inject_too_much},
    {"eager-limit", "cxi", send_by_rendezvous},
    {"max-msg-size", "verbs", read_too_much},
    {"min-multi-recv", "cxi", send_past_minimum},
    {"truncation", "efa", overfill_receive},
    {"queue-overrun", "verbs", overrun_queue},
    {"match-entries", "cxi", overrun_posted_buffers},
    {"match-entries", "cxi", post_a_receive_for_each_message},
    {"poll-to-retry", "efa", retry_without_polling},
    {"wait-object", "efa", wait_without_wait_object},
    {"error-entry", "cxi", leave_error_entry_dirty},
    {"one-thread", "verbs", poll_from_two_threads},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(offences); i++) {
        if (argc == 1)
            printf("%s %s\n", offences[i].rule, offences[i].profile);
        else if (strtoul(argv[1], NULL, 10) == i)
            offences[i].commit();
    }
    return 0;
}
