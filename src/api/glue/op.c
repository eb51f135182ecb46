#include "api/glue/op.h"

#include <limits.h>

#include "api/binding/handles.h"

static void invoke(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                   struct datatype *type)
{
    int length = (int)count;
    MPI_Datatype handle = (MPI_Datatype)handle_out(OBJECT_DATATYPE, type);
    ((MPI_User_function *)callback->function)((void *)in, inout, &length, &handle);
}

static void invoke_large(const struct op_callback *callback, const void *in, void *inout, int64_t count,
                         struct datatype *type)
{
    MPI_Count length = count;
    MPI_Datatype handle = (MPI_Datatype)handle_out(OBJECT_DATATYPE, type);
    ((MPI_User_function_c *)callback->function)((void *)in, inout, &length, &handle);
}

struct op_callback op_callback_of(MPI_User_function *function)
{
    return (struct op_callback){
        .function = (void (*)(void))function, .invoke = invoke, .count_limit = INT_MAX};
}

struct op_callback op_large_callback_of(MPI_User_function_c *function)
{
    return (struct op_callback){
        .function = (void (*)(void))function, .invoke = invoke_large, .count_limit = INT64_MAX};
}
