/* The rules of starting and ending MPI, the inquiries, and MPI_Alloc_mem. The argument is a thread level.
 *
 * Run: -n 1 -- 0
 * Run: -n 1 -- 1
 * Run: -n 2 -- 2
 * Run: -n 3 -- 3
 */
#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "support/check.h"

static char farewells[8];

static void check_state(bool is_initialized, bool is_finalized)
{
    int flag;
    MPI_Initialized(&flag);
    CHECK_EQUAL(flag, is_initialized);
    MPI_Finalized(&flag);
    CHECK_EQUAL(flag, is_finalized);
}

static void versions_are_those_of_the_header(void)
{
    int version, subversion, length;
    MPI_Get_version(&version, &subversion);
    CHECK(version == MPI_VERSION && subversion == MPI_SUBVERSION);
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &length);
    CHECK(strncmp(text, "Keel ", 5) == 0 && length == (int)strlen(text));
}

static void the_required_thread_level_is_provided(int required)
{
    int provided, is_main;
    MPI_Init_thread(NULL, NULL, required, &provided);
    CHECK_EQUAL(provided, required);
    provided = -1;
    MPI_Query_thread(&provided);
    CHECK_EQUAL(provided, required);
    MPI_Is_thread_main(&is_main);
    CHECK(is_main);
}

static void the_processor_is_named_as_the_host(void)
{
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    gethostname(host, sizeof host);
    CHECK(strcmp(name, host) == 0 && length == (int)strlen(host));
}

static void time_is_in_seconds_and_shared_by_the_node(void)
{
    double start = MPI_Wtime();
    MPI_Bcast(&start, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    double elapsed = MPI_Wtime() - start;
    CHECK(MPI_Wtick() > 0);
    CHECK(elapsed + MPI_Wtick() > 0.001 && elapsed < 1000);
}

static int allocate_aligned(MPI_Aint bytes, const char *alignment, char **block)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", alignment);
    int code = MPI_Alloc_mem(bytes, info, block);
    MPI_Info_free(&info);
    return code;
}

static void allocated_memory_is_aligned_as_asked(void)
{
    static const MPI_Aint SIZES[] = {0, 1, 5000, 3 << 20};
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        char *block;
        CHECK_CLASS(allocate_aligned(SIZES[i], " 65536 ", &block), MPI_SUCCESS);
        CHECK_EQUAL((uintptr_t)block % 65536, 0);
        memset(block, 1, SIZES[i]);
        CHECK_CLASS(MPI_Free_mem(block + 1), MPI_ERR_BASE);
        CHECK_CLASS(MPI_Free_mem(block), MPI_SUCCESS);
        CHECK_CLASS(MPI_Free_mem(block), MPI_ERR_BASE);
    }
    char *block;
    CHECK_CLASS(allocate_aligned(8, "48", &block), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &block), MPI_ERR_ARG);
}

static int say_farewell(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    check_state(true, false);
    farewells[strlen(farewells)] = *(const char *)value;
    return MPI_Barrier(MPI_COMM_WORLD);
}

static void ask_for_farewell(MPI_Comm comm, char *letter)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_farewell, &key, NULL);
    MPI_Comm_set_attr(comm, key, letter);
    MPI_Comm_free_keyval(&key);
}

static void finalizing_deletes_the_attributes_of_self_first_while_mpi_works(void)
{
    ask_for_farewell(MPI_COMM_SELF, "a");
    ask_for_farewell(MPI_COMM_WORLD, "w");
    ask_for_farewell(MPI_COMM_SELF, "b");
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    CHECK(strcmp(farewells, "baw") == 0);
}

int main(int argc, char **argv)
{
    static const int LEVELS[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                                 MPI_THREAD_MULTIPLE};
    CHECK_EQUAL(argc, 2);
    check_state(false, false);
    versions_are_those_of_the_header();

    the_required_thread_level_is_provided(LEVELS[argv[1][0] - '0']);
    check_state(true, false);
    the_processor_is_named_as_the_host();
    time_is_in_seconds_and_shared_by_the_node();
    CHECK_EQUAL(MPI_Pcontrol(1, "anything"), MPI_SUCCESS);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    allocated_memory_is_aligned_as_asked();

    finalizing_deletes_the_attributes_of_self_first_while_mpi_works();
    check_state(true, true);
    versions_are_those_of_the_header();
}
