// The C++ bindings of MPI-2, for a vendor's header and library: each kind of callback that they pass on.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>

static int heard_class, deletions;

static void check(bool holds, const char *what)
{
    if (holds)
        return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(1);
}

static void add(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    check(type == MPI::INT, "the operation's datatype");
    for (int i = 0; i < count; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}

static void an_operation_reduces()
{
    MPI::Op op;
    op.Init(add, true);
    int numbers[] = {1, 2};
    MPI::COMM_WORLD.Allreduce(MPI::IN_PLACE, numbers, 2, MPI::INT, op);
    check(numbers[1] == 2 * MPI::COMM_WORLD.Get_size(), "the sum");
    op.Free();
}

template <class Owner> static void note_error(Owner &, int *code, ...)
{
    heard_class = MPI::Get_error_class(*code);
}

template <class Owner> static void a_handler_hears(Owner &owner, int error_class)
{
    MPI::Errhandler handler = Owner::Create_errhandler(note_error);
    owner.Set_errhandler(handler);
    handler.Free();
    owner.Call_errhandler(error_class);
    check(heard_class == error_class, "the handler's code");
}

static void handlers_hear_of_errors()
{
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    a_handler_hears(comm, MPI::ERR_TAG);
    int word = 0;
    MPI::Win win = MPI::Win::Create(&word, sizeof word, 1, MPI::INFO_NULL, comm);
    a_handler_hears(win, MPI::ERR_RANK);
    win.Free();
    MPI::File file = MPI::File::Open(
        comm, "scratch.dat", MPI::MODE_CREATE | MPI::MODE_RDWR | MPI::MODE_DELETE_ON_CLOSE, MPI::INFO_NULL);
    a_handler_hears(file, MPI::ERR_IO);
    file.Close();
    comm.Free();
}

static void an_error_can_be_thrown()
{
    MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::COMM_WORLD.Send(NULL, 0, MPI::INT, MPI::COMM_WORLD.Get_size(), 0);
        check(false, "an exception");
    } catch (MPI::Exception &error) {
        check(error.Get_error_class() == MPI::ERR_RANK, "the exception's class");
    }
    MPI::COMM_WORLD.Barrier();
}

static int copy_state(const MPI::Comm &, int, void *state, void *, void *copy, bool &is_inherited)
{
    *static_cast<void **>(copy) = state;
    is_inherited = true;
    return MPI::SUCCESS;
}

static int count_deletion(MPI::Comm &, int, void *value, void *)
{
    deletions += *static_cast<int *>(value);
    return MPI::SUCCESS;
}

static void attributes_are_copied_and_deleted()
{
    int first = 1, second = 10, *value = NULL;
    int key = MPI::Comm::Create_keyval(copy_state, count_deletion, &second);
    MPI::COMM_WORLD.Set_attr(key, &first);
    MPI::Intracomm copy = MPI::COMM_WORLD.Dup();
    check(copy.Get_attr(key, &value) && value == &second, "the copy");
    copy.Free();
    MPI::COMM_WORLD.Delete_attr(key);
    check(deletions == 11, "the deletions");
    check(MPI::COMM_WORLD.Get_attr(MPI::TAG_UB, &value) && *value >= 32767, "a predefined attribute");
}

int main(int argc, char **argv)
{
    MPI::Init(argc, argv);
    an_operation_reduces();
    handlers_hear_of_errors();
    attributes_are_copied_and_deleted();
    an_error_can_be_thrown();
    MPI::Finalize();
}
