#include "api/glue/op.h"

#include <limits.h>

#include "api/binding/handles.h"

static void invoke(void (*function)(void), const void *in, void *inout, int64_t count, struct datatype *type)
{
    int length = (int)count;
    MPI_Datatype handle = (MPI_Datatype)handle_out(OBJECT_DATATYPE, type);
    ((MPI_User_function *)function)((void *)in, inout, &length, &handle);
}

static void invoke_large(void (*function)(void), const void *in, void *inout, int64_t count,
                         struct datatype *type)
{
    MPI_Count length = count;
    MPI_Datatype handle = (MPI_Datatype)handle_out(OBJECT_DATATYPE, type);
    ((MPI_User_function_c *)function)((void *)in, inout, &length, &handle);
}

struct op_callback op_callback_of(MPI_User_function *function)
{
    return (struct op_callback){(void (*)(void))function, invoke, INT_MAX};
}

struct op_callback op_large_callback_of(MPI_User_function_c *function)
{
    return (struct op_callback){(void (*)(void))function, invoke_large, INT64_MAX};
}
