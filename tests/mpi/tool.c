/* The tool interface shows the settings and the counters, before, while and after MPI runs.
 *
 * Run: -n 2 KEEL_LARGE_COPY=pipeline
 */
#include <limits.h>
#include <string.h>

#include "support/check.h"

enum { BUDGET = 32 << 10, MESSAGES = 200, MESSAGE_BYTES = 1000 };

static MPI_T_cvar_handle control_named(const char *name)
{
    int index = -1;
    int count = 0;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    CHECK_EQUAL(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static MPI_T_pvar_handle gauge_named(MPI_T_pvar_session session, const char *name, int class)
{
    int index = -1;
    int count = 0;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    CHECK_EQUAL(MPI_T_pvar_get_index(name, class, &index), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static unsigned long long reading(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long value = 0;
    CHECK_EQUAL(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

static void a_choice_has_the_name_that_the_environment_gave(void)
{
    int index = -1;
    MPI_T_cvar_get_index("KEEL_LARGE_COPY", &index);
    char name[8];
    int length = sizeof name;
    int help_length = 0;
    int scope = -1;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_T_enum choices = MPI_T_ENUM_NULL;
    MPI_T_cvar_get_info(index, name, &length, NULL, &type, &choices, NULL, &help_length, NULL, &scope);
    CHECK(strcmp(name, "KEEL_LA") == 0 && length == sizeof name && help_length > 50);
    CHECK(type == MPI_INT && scope == MPI_T_SCOPE_READONLY);

    int value = -1;
    char word[32];
    length = sizeof word;
    MPI_T_cvar_handle handle = control_named("KEEL_LARGE_COPY");
    MPI_T_cvar_read(handle, &value);
    CHECK_EQUAL(MPI_T_enum_get_item(choices, value, &value, word, &length), MPI_SUCCESS);
    CHECK(strcmp(word, "pipeline") == 0 && length == sizeof "pipeline");
    CHECK_EQUAL(MPI_T_enum_get_item(choices, 3, &value, word, &length), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_cvar_write(handle, &value), MPI_T_ERR_CVAR_SET_NEVER);
    MPI_T_cvar_handle_free(&handle);
    CHECK_EQUAL(MPI_T_cvar_read(handle, &value), MPI_T_ERR_INVALID_HANDLE);
}

static void a_string_stays_as_it_was_loaded(void)
{
    static char before[PATH_MAX], after[PATH_MAX];
    int index, count;
    MPI_T_cvar_handle handle;
    MPI_T_cvar_get_index("KEEL_TRANSPORTS", &index);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    CHECK(count <= PATH_MAX);
    MPI_T_cvar_read(handle, before);
    setenv("KEEL_TRANSPORTS", "ucx,ofi,shm,ucx", true);
    MPI_T_cvar_read(handle, after);
    CHECK(before[0] && strcmp(before, after) == 0);
    MPI_T_cvar_handle_free(&handle);
}

static void flood(void)
{
    static char data[MESSAGES][MESSAGE_BYTES];
    MPI_Request requests[MESSAGES];
    int other = 1 - rank_in(MPI_COMM_WORLD);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Isend(data[i], MESSAGE_BYTES, MPI_CHAR, other, i, MPI_COMM_WORLD, &requests[i]);
    char received[MESSAGE_BYTES];
    for (int i = MESSAGES - 1; i >= 0; i--)
        MPI_Recv(received, MESSAGE_BYTES, MPI_CHAR, other, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
}

static void a_sum_counts_only_while_it_runs(void)
{
    MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle stalls = gauge_named(session, "credit_stalls", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle budget = gauge_named(session, "unexpected_budget", MPI_T_PVAR_CLASS_SIZE);
    MPI_T_pvar_handle peak = gauge_named(session, "unexpected_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK);
    CHECK_EQUAL(reading(session, budget), BUDGET);
    flood();
    CHECK_EQUAL(reading(session, stalls), 0);
    CHECK(reading(session, peak) > 0 && reading(session, peak) <= BUDGET);

    CHECK_EQUAL(MPI_T_pvar_start(session, budget), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES), MPI_SUCCESS);
    flood();
    MPI_T_pvar_stop(session, stalls);
    unsigned long long counted = reading(session, stalls);
    CHECK(counted > 0);
    flood();
    unsigned long long last = 0;
    MPI_T_pvar_readreset(session, stalls, &last);
    CHECK_EQUAL(last, counted);
    CHECK_EQUAL(reading(session, stalls), 0);
    CHECK_EQUAL(MPI_T_pvar_reset(session, peak), MPI_T_ERR_PVAR_NO_WRITE);

    CHECK_EQUAL(MPI_T_pvar_write(session, stalls, &(unsigned long long){7}), MPI_SUCCESS);
    CHECK_EQUAL(reading(session, stalls), 7);
    CHECK_EQUAL(MPI_T_pvar_handle_free(session, &peak), MPI_SUCCESS);
    CHECK(peak == MPI_T_PVAR_HANDLE_NULL);

    MPI_T_pvar_session stale = session;
    MPI_T_pvar_session_free(&session);
    CHECK_EQUAL(MPI_T_pvar_read(stale, stalls, &last), MPI_T_ERR_INVALID_SESSION);
}

static void every_variable_is_found_by_the_name_and_class_that_it_gives(void)
{
    int count = 0;
    MPI_T_pvar_get_num(&count);
    CHECK(count > 0);
    for (int index = 0; index < count; index++) {
        char name[64];
        int class = -1, found = -1;
        MPI_T_pvar_get_info(index, name, &(int){sizeof name}, NULL, &class, NULL, NULL, NULL, NULL, NULL,
                            NULL, NULL, NULL);
        CHECK_EQUAL(MPI_T_pvar_get_index(name, class, &found), MPI_SUCCESS);
        CHECK_EQUAL(found, index);
    }
}

static void the_category_holds_every_variable(void)
{
    int controls = 0;
    int in_category = 0;
    int indices[2] = {-1, -1};
    MPI_T_cvar_get_num(&controls);
    MPI_T_category_get_info(0, NULL, NULL, NULL, NULL, &in_category, NULL, NULL);
    CHECK(controls > 5 && in_category == controls);
    MPI_T_category_get_pvars(0, 1, indices);
    CHECK(indices[0] == 0 && indices[1] == -1);
    CHECK_EQUAL(MPI_T_category_get_cvars(1, 1, indices), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_event_get_index("none", indices), MPI_T_ERR_INVALID_NAME);
    CHECK_EQUAL(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
}

static void handles_survive_being_integers(void)
{
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK(MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);
    CHECK(MPI_Type_fromint(MPI_Type_toint(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
    CHECK(MPI_File_fromint(MPI_File_toint(MPI_FILE_NULL)) == MPI_FILE_NULL);
    MPI_Comm_free(&comm);
}

static void the_abi_describes_itself(void)
{
    int major = 0;
    int minor = 0;
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI_VERSION
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
#else
    CHECK(major == -1 && minor == -1);
#endif
    MPI_Info info = MPI_INFO_NULL;
    char value[8] = "";
    int found = 0;
    MPI_Abi_get_info(&info);
    MPI_Info_get_string(info, "mpi_aint_size", &(int){sizeof value}, value, &found);
    CHECK_EQUAL(strtol(value, NULL, 10), sizeof(MPI_Aint));
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);
    int yes = -1;
    int no = -1;
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &found);
    CHECK(yes == 1 && no == 0 && found);
}

int main(void)
{
    int provided = 0;
    CHECK_EQUAL(MPI_T_cvar_get_num(&provided), MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    MPI_T_cvar_handle budget = control_named("KEEL_UNEXPECTED_BYTES");
    CHECK_EQUAL(MPI_T_cvar_write(budget, &(MPI_Count){BUDGET}), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_cvar_write(budget, &(MPI_Count){1}), MPI_T_ERR_INVALID);
    a_choice_has_the_name_that_the_environment_gave();

    MPI_Init(NULL, NULL);
    CHECK_EQUAL(MPI_T_cvar_write(budget, &(MPI_Count){BUDGET}), MPI_T_ERR_CVAR_SET_NEVER);
    a_sum_counts_only_while_it_runs();
    a_string_stays_as_it_was_loaded();
    handles_survive_being_integers();
    the_abi_describes_itself();
    MPI_Finalize();

    every_variable_is_found_by_the_name_and_class_that_it_gives();
    the_category_holds_every_variable();
    CHECK_EQUAL(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
