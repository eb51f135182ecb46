/* What a communicator carries and inherits, how it ends, and that there can be any number of them.
 *
 * Run: -n 2
 */
#include <malloc.h>
#include <string.h>

#include "support/members.h"

static int me, other;

static MPI_Comm duplicate(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    return copy;
}

static bool is_named(MPI_Comm comm, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    return length == (int)strlen(wanted) && strcmp(name, wanted) == 0;
}

static void names_are_trimmed_cut_and_not_inherited(void)
{
    CHECK(is_named(MPI_COMM_WORLD, "MPI_COMM_WORLD"));
    CHECK(is_named(MPI_COMM_SELF, "MPI_COMM_SELF"));
    CHECK(is_named(MPI_COMM_NULL, "MPI_COMM_NULL"));
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    CHECK(is_named(comm, ""));
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_get_name(comm, NULL, &(int){0}), MPI_ERR_ARG);
    MPI_Comm_set_name(comm, " ocean  ");
    CHECK(is_named(comm, " ocean"));

    char too_long[2 * MPI_MAX_OBJECT_NAME] = "";
    memset(too_long, 'x', sizeof too_long - 1);
    MPI_Comm_set_name(comm, too_long);
    too_long[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(is_named(comm, too_long));
    MPI_Comm_free(&comm);
}

static bool hint_is(MPI_Comm comm, const char *key, const char *wanted)
{
    MPI_Info info;
    char value[32] = "absent";
    int size = sizeof value;
    int found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &size, value, &found);
    MPI_Info_free(&info);
    return strcmp(value, wanted) == 0;
}

static void assertions_are_kept_but_not_inherited(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", " True ");
    MPI_Info_set(info, "mpi_assert_allow_overtaking", "true");
    MPI_Info_set(info, "flavour", "lemon");
    MPI_Comm comm;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comm);
    CHECK(hint_is(comm, "mpi_assert_no_any_tag", "true"));
    CHECK(hint_is(comm, "mpi_assert_no_any_source", "false"));
    CHECK(hint_is(comm, "flavour", "absent"));

    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    MPI_Info_delete(info, "mpi_assert_allow_overtaking");
    MPI_Comm_set_info(comm, info);
    CHECK(hint_is(comm, "mpi_assert_no_any_tag", "false"));
    CHECK(hint_is(comm, "mpi_assert_allow_overtaking", "true"));

    MPI_Comm copy = duplicate(comm);
    CHECK(hint_is(copy, "mpi_assert_allow_overtaking", "false"));
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    MPI_Info_free(&info);
}

static void comparison_tells_context_order_and_members_apart(void)
{
    MPI_Comm reversed = comm_of(&(struct members){2, {1, 0}});
    CHECK_EQUAL(comparison_of(reversed, reversed), MPI_IDENT);
    CHECK_EQUAL(comparison_of(reversed, MPI_COMM_WORLD), MPI_SIMILAR);
    CHECK_EQUAL(comparison_of(reversed, MPI_COMM_SELF), MPI_UNEQUAL);
    MPI_Comm_free(&reversed);
}

static void the_error_handler_is_inherited(void)
{
    MPI_Comm parent = duplicate(MPI_COMM_WORLD);
    MPI_Comm child;
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_free(&parent);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, 2, 0, child), MPI_ERR_RANK);
    MPI_Comm_free(&child);
}

static void requests_outlive_the_handle(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    MPI_Comm stale = comm;
    int value = me == 1 ? 42 : 0;
    MPI_Request request;
    if (me == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, comm, &request);
        MPI_Comm_free(&comm);
        CHECK_CLASS(MPI_Comm_size(stale, &(int){0}), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Comm_free(&stale), MPI_ERR_COMM);
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Issend(&value, 1, MPI_INT, 0, 0, comm, &request);
        MPI_Comm_free(&comm);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 42);
}

static void an_unreceived_message_goes_with_its_communicator(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    MPI_Send(&me, 1, MPI_INT, other, 0, comm);
    MPI_Probe(other, 0, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);

    comm = duplicate(MPI_COMM_WORLD);
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Comm_free(&comm);
}

static void predefined_communicators_cannot_be_freed(void)
{
    MPI_Comm self = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Comm_free(&self), MPI_ERR_COMM);
    CHECK_EQUAL(size_of(self), 1);
}

static void a_hundred_thousand_are_small_and_all_work(void)
{
    enum { COUNT = 100000, BYTES_EACH = 1024 };
    static MPI_Comm comms[COUNT];
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < COUNT; i++)
        comms[i] = duplicate(i > 0 ? comms[i / 1000] : MPI_COMM_WORLD);
    CHECK(mallinfo2().uordblks <= before + (size_t)COUNT * BYTES_EACH);

    for (int i = 0; i < COUNT; i++)
        MPI_Send(&i, 1, MPI_INT, other, 0, comms[i]);
    for (int i = COUNT - 1; i >= 0; i--) {
        int label;
        MPI_Recv(&label, 1, MPI_INT, other, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(label, i);
        MPI_Comm_free(&comms[i]);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    me = rank_in(MPI_COMM_WORLD);
    other = 1 - me;
    names_are_trimmed_cut_and_not_inherited();
    assertions_are_kept_but_not_inherited();
    comparison_tells_context_order_and_members_apart();
    the_error_handler_is_inherited();
    an_unreceived_message_goes_with_its_communicator();
    a_hundred_thousand_are_small_and_all_work();

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    requests_outlive_the_handle();
    predefined_communicators_cannot_be_freed();
    MPI_Finalize();
}
