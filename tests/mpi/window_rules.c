/* What a window tells of itself, what it refuses, and what it costs.
 *
 * Run: -n 3
 * Run: -n 2 KEEL_LARGE_COPY=pipeline
 */
#include <dirent.h>

#include "support/nodes.h"
#include "support/windows.h"

enum { BYTES = 100000 };

static int rank, size, next;

static int entries_of(const char *folder)
{
    DIR *stream = opendir(folder);
    int count = 0;
    while (readdir(stream))
        count++;
    closedir(stream);
    return count;
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

static void windows_within_a_node_cost_no_descriptor_mapping_or_thread(void)
{
    enum { WINDOWS = 200 };
    MPI_Comm node = node_part_of(MPI_COMM_WORLD);
    MPI_Win wins[WINDOWS];
    int descriptors = entries_of("/proc/self/fd"), threads = entries_of("/proc/self/task");
    int mappings = count_mappings();
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_allocate(1000, 1, MPI_INFO_NULL, node, &(void *){NULL}, &wins[i]);
    CHECK(entries_of("/proc/self/fd") <= descriptors + 16); /* a network may still be making connections */
    CHECK_EQUAL(entries_of("/proc/self/task"), threads);
    CHECK(count_mappings() < mappings + WINDOWS / 2);
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&wins[i]);
    MPI_Comm_free(&node);
}

static void blocks_of_alloc_mem_do_not_overlap(void)
{
    enum { BLOCKS = 64 };
    struct random dice = {test_seed()};
    unsigned char *blocks[BLOCKS] = {0};
    int sizes[BLOCKS] = {0};
    for (int step = 0; step < 20 * BLOCKS; step++) {
        int i = step < 19 * BLOCKS ? random_below(&dice, BLOCKS) : step % BLOCKS;
        CHECK(!blocks[i] || (blocks[i][0] == i && blocks[i][sizes[i] - 1] == i));
        MPI_Free_mem(blocks[i]);
        if (step >= 19 * BLOCKS)
            continue;
        sizes[i] = random_between(&dice, 1, 1 << random_between(&dice, 15, 21));
        MPI_Alloc_mem(sizes[i], MPI_INFO_NULL, &blocks[i]);
        blocks[i][0] = blocks[i][sizes[i] - 1] = (unsigned char)i;
    }
}

/* The standard asks for the other order. A strict fabric objects if registered memory is unmapped. */
static void alloc_mem_may_be_freed_before_its_window(void)
{
    enum { LARGE = 1 << 20 };
    char *block = NULL;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Alloc_mem(2L * LARGE, MPI_INFO_NULL, &block);
    MPI_Win_create(block + LARGE, LARGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK_CLASS(MPI_Free_mem(block + LARGE), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Free_mem(block), MPI_SUCCESS);
    CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Win_free(&win), MPI_SUCCESS);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void *attribute_of(MPI_Win win, int key)
{
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static int count_deletion(MPI_Win win, int key, void *value, void *deletions)
{
    CHECK(win != MPI_WIN_NULL && key != MPI_KEYVAL_INVALID && value == &rank);
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void check_hint(MPI_Win win, const char *key, const char *wanted)
{
    MPI_Info info = MPI_INFO_NULL;
    char value[64] = "";
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0});
    CHECK(strcmp(value, wanted) == 0);
    MPI_Info_free(&info);
}

static void a_window_describes_itself(void)
{
    MPI_Win win = MPI_WIN_NULL;
    MPI_Info info = MPI_INFO_NULL;
    int cells[4], key = MPI_KEYVAL_INVALID, deletions = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", " TRUE");
    MPI_Info_set(info, "unheard_of", "1");
    MPI_Win_create(cells, sizeof cells, 4, info, MPI_COMM_WORLD, &win);
    check_hint(win, "no_locks", "true");
    check_hint(win, "unheard_of", "");
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Win_set_info(win, info);
    check_hint(win, "accumulate_ordering", "none");
    MPI_Win aligned = MPI_WIN_NULL;
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "256");
    MPI_Win_allocate(1, 1, info, MPI_COMM_WORLD, &(void *){NULL}, &aligned);
    check_hint(aligned, "mpi_minimum_memory_alignment", "256");
    MPI_Win_free(&aligned);
    MPI_Info_free(&info);

    CHECK(attribute_of(win, MPI_WIN_BASE) == cells);
    CHECK_EQUAL(*(MPI_Aint *)attribute_of(win, MPI_WIN_SIZE), sizeof cells);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_DISP_UNIT), 4);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_CREATE);
    CHECK_EQUAL(*(int *)attribute_of(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    MPI_Win_create_keyval(MPI_WIN_DUP_FN, count_deletion, &key, &deletions);
    MPI_Win_set_attr(win, key, &rank);
    CHECK(attribute_of(win, key) == &rank);
    MPI_Win_free_keyval(&key);

    /* In the standard ABI, these two have one number. */
    int bytes = 0;
    MPI_Type_size(MPI_UINT64_T, &bytes);
    CHECK_EQUAL(bytes, 8);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_set_attr(win, MPI_WIN_BASE, NULL), MPI_ERR_KEYVAL);

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &(int){0});
    CHECK(strcmp(name, "halo") == 0);
    CHECK_CLASS(MPI_Win_get_name(win, NULL, &(int){0}), MPI_ERR_ARG);
    MPI_Win_free(&win);
    CHECK_EQUAL(deletions, 1);
}

static void shared_parts_follow_one_another_unless_gaps_are_allowed(void)
{
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win win = MPI_WIN_NULL;
    char *mine = NULL, *first = NULL, *part = NULL;
    MPI_Aint bytes = 0, offset = 0;
    MPI_Win_allocate_shared(3L * rank_in(node), 1, MPI_INFO_NULL, node, &mine, &win);
    memset(mine, rank_in(node), 3L * rank_in(node));
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &(int){0}, &first);
    CHECK_EQUAL(bytes, size_of(node) > 1 ? 3 : 0);
    for (int member = 1; member < size_of(node); offset += bytes, member++) {
        MPI_Win_shared_query(win, member, &bytes, &(int){0}, &part);
        CHECK(bytes == 3L * member && part == first + offset && part[bytes - 1] == member);
    }
    MPI_Win_free(&win);

    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Win_allocate_shared(3L * rank_in(node), 1, info, node, &mine, &win);
    MPI_Win_shared_query(win, 0, &bytes, &(int){0}, &first);
    CHECK(bytes == 0 && !first && (uintptr_t)mine % 4096 == 0);
    MPI_Info_free(&info);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
}

/* Together they outgrow the first mappings of the node's memory, and some lie across the ends of those. */
static void shared_parts_follow_one_another_in_many_windows(void)
{
    enum { WINDOWS = 30, PART_BYTES = 3 << 20 };
    MPI_Comm node;
    MPI_Win windows[WINDOWS];
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    for (int i = 0; i < WINDOWS; i++) {
        char *mine = NULL, *part = NULL;
        MPI_Win_allocate_shared(PART_BYTES, 1, MPI_INFO_NULL, node, &mine, &windows[i]);
        for (int member = 0; member < size_of(node); member++) {
            MPI_Win_shared_query(windows[i], member, &(MPI_Aint){0}, &(int){0}, &part);
            CHECK_EQUAL(part - mine, (MPI_Aint)(member - rank_in(node)) * PART_BYTES);
        }
    }
    for (int i = 0; i < WINDOWS; i++)
        MPI_Win_free(&windows[i]);
    MPI_Comm_free(&node);
}

static void a_shared_window_shows_nothing_of_the_one_before(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    for (int round = 0; round < 2 && size_of(node) > 1; round++) {
        MPI_Win win;
        long *mine;
        MPI_Win_allocate_shared(sizeof *mine, 1, MPI_INFO_NULL, node, &mine, &win);
        CHECK_EQUAL(*mine, 0);
        *mine = -1;
        MPI_Win_free(&win);
    }
    MPI_Comm_free(&node);
}

static void calls_out_of_turn_are_refused(void)
{
    struct window window = open_window(OVER_MALLOC, BYTES, MPI_COMM_WORLD);
    MPI_Win win = window.win;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Put(&rank, 1, MPI_INT, rank, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock(-7, 0, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_attach(win, &rank, 4), MPI_ERR_RMA_FLAVOR);

    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(rank, win);

    double real = 0;
    MPI_Win_fence(0, win);
    CHECK_CLASS(MPI_Put(&real, 2, MPI_INT, next, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Put(&real, 1, MPI_INT, next, 0, -1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, MPI_BXOR, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(&real, 1, MPI_DOUBLE, next, 0, 2, MPI_INT, MPI_SUM, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(&real, 1, MPI_INT, next, 0, 1, MPI_2INT, MPI_REPLACE, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Compare_and_swap(&real, &real, &real, MPI_DOUBLE, next, 0, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Fetch_and_op(NULL, &real, MPI_DOUBLE, next, 0, MPI_SUM, win), MPI_ERR_BUFFER);
    CHECK_CLASS(close_window(&window), MPI_SUCCESS);
}

/* A served dynamic window only finds out at the target. */
static int class_of_access(const struct window *window, bool puts, MPI_Aint offset, int bytes)
{
    static char data[BYTES];
    MPI_Aint at = window->start[next] + offset;
    memset(data, 1, sizeof data);
    int code = puts ? MPI_Put(data, bytes, MPI_BYTE, next, at, bytes, MPI_BYTE, window->win)
                    : MPI_Get(data, bytes, MPI_BYTE, next, at, bytes, MPI_BYTE, window->win);
    return class_of(code != MPI_SUCCESS ? code : MPI_Win_flush(next, window->win));
}

static void an_access_beyond_the_window_changes_nothing(enum flavour flavour)
{
    struct window window = open_window(flavour, BYTES, MPI_COMM_WORLD);
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, window.win);
    for (int puts = 0; puts < 2; puts++) {
        CHECK_EQUAL(class_of_access(&window, puts, -1, 2), MPI_ERR_RMA_RANGE);
        CHECK_EQUAL(class_of_access(&window, puts, BYTES - 1, 2), MPI_ERR_RMA_RANGE);
        CHECK_EQUAL(class_of_access(&window, puts, 1, BYTES), MPI_ERR_RMA_RANGE);
    }
    CHECK_EQUAL(class_of_access(&window, false, 0, BYTES), MPI_SUCCESS);
    MPI_Win_unlock_all(window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!memchr(window.memory, 1, BYTES));
    close_window(&window);
}

static void regions_come_and_go(void)
{
    enum { PIECES = 100, PIECE = BYTES / PIECES };
    struct window window = open_window(DYNAMIC, BYTES, MPI_COMM_WORLD);
    char *memory = window.memory;
    MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, window.win);
    CHECK_CLASS(MPI_Win_detach(window.win, memory + 1), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Win_detach(window.win, memory), MPI_SUCCESS);
    for (long i = 0; i < PIECES; i++)
        CHECK_CLASS(MPI_Win_attach(window.win, memory + i * 37 % PIECES * PIECE, PIECE), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(class_of_access(&window, true, 0, BYTES), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!memchr(memory, 0, BYTES));
    MPI_Win_detach(window.win, memory + PIECE);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(class_of_access(&window, false, PIECE - 1, 2), MPI_ERR_RMA_RANGE);
    CHECK_EQUAL(class_of_access(&window, false, 2L * PIECE, 2 * PIECE), MPI_SUCCESS);
    MPI_Win_unlock_all(window.win);
    close_window(&window);
}

static void memory_that_one_member_lacks_fails_all(void)
{
    MPI_Win win = MPI_WIN_NULL;
    MPI_Aint bytes = rank == 0 ? (MPI_Aint)1 << 60 : 8;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_allocate(-1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(&rank, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &win),
                rank == 0 ? MPI_ERR_NO_MEM : MPI_ERR_OTHER);
    CHECK_CLASS(MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *){NULL}, &win),
                is_on_one_node(MPI_COMM_WORLD) ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SHARED);
    CHECK(win == MPI_WIN_NULL);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    next = (rank + 1) % size;
    windows_within_a_node_cost_no_descriptor_mapping_or_thread();
    blocks_of_alloc_mem_do_not_overlap();
    alloc_mem_may_be_freed_before_its_window();
    a_window_describes_itself();
    shared_parts_follow_one_another_unless_gaps_are_allowed();
    shared_parts_follow_one_another_in_many_windows();
    a_shared_window_shows_nothing_of_the_one_before();
    calls_out_of_turn_are_refused();
    for (enum flavour flavour = 0; flavour < FLAVOURS; flavour++)
        an_access_beyond_the_window_changes_nothing(flavour);
    regions_come_and_go();
    memory_that_one_member_lacks_fails_all();
    MPI_Finalize();
    return 0;
}
