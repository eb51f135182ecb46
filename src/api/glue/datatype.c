#include "api/glue/datatype.h"

#include "api/binding/handles.h"
#include "mpi/datatype/constructors.h"
#include "mpi/datatype/contents.h"

const int64_t *datatype_integers_in(struct scratch *scratch, const int *array, int length, enum role role)
{
    int64_t *values = scratch_take(scratch, length, sizeof *values);
    for (int i = 0; i < length; i++) {
        if (role == ROLE_DISTRIBUTION)
            values[i] = distribution_from_abi(array[i]);
        else
            values[i] = array[i] == ABI_DISTRIBUTE_DFLT_DARG ? DEFAULT_BLOCK_SIZE : array[i];
    }
    return values;
}

int datatype_integer_out(enum role role, int64_t value)
{
    if (role == ROLE_ORDER)
        return order_to_abi((int)value);
    if (role == ROLE_DISTRIBUTION)
        return distribution_to_abi((int)value);
    if (role == ROLE_BLOCK_SIZE && value == DEFAULT_BLOCK_SIZE)
        return ABI_DISTRIBUTE_DFLT_DARG;
    return (int)value;
}

void datatype_members_out(const struct datatype *type, MPI_Datatype *handles)
{
    for (int64_t i = 0; i < type_ingredient_count(type); i++)
        handles[i] = (MPI_Datatype)handle_out(OBJECT_DATATYPE, type->members[i].type);
}
