/* Error classes, codes and strings: the predefined ones, those of real errors, and the program's own.
 *
 * Run: -n 1
 */
#include <string.h>

#include "support/check.h"

static const char *string_of(int code)
{
    static char text[MPI_MAX_ERROR_STRING];
    int length = -1;
    CHECK_EQUAL(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    CHECK_EQUAL(length, strlen(text));
    return text;
}

static int last_used_code(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &found);
    CHECK(found);
    return *value;
}

static void check_class_is_named(int class, const char *name)
{
    CHECK_EQUAL(class_of(class), class);
    CHECK(strncmp(string_of(class), name, strlen(name)) == 0);
}

static void predefined_classes_have_their_names(void)
{
    check_class_is_named(MPI_SUCCESS, "MPI_SUCCESS:");
    check_class_is_named(MPI_ERR_TRUNCATE, "MPI_ERR_TRUNCATE:");
    check_class_is_named(MPI_ERR_REQUEST, "MPI_ERR_REQUEST:");
    check_class_is_named(MPI_ERR_ABI, "MPI_ERR_ABI:");
    check_class_is_named(MPI_T_ERR_CANNOT_INIT, "MPI_T_ERR_CANNOT_INIT:");
    check_class_is_named(MPI_T_ERR_PVAR_NO_ATOMIC, "MPI_T_ERR_PVAR_NO_ATOMIC:");
    CHECK_CLASS(-5, MPI_ERR_UNKNOWN);
    CHECK_CLASS(100, MPI_ERR_UNKNOWN);
}

static void each_recent_error_keeps_its_own_facts(void)
{
    int first = MPI_Send(NULL, 0, MPI_INT, 0, -11, MPI_COMM_SELF);
    int second = MPI_Send(NULL, 0, MPI_INT, 0, -12, MPI_COMM_SELF);
    CHECK(strstr(string_of(first), "tag is -11"));
    CHECK(strstr(string_of(second), "tag is -12"));
    CHECK_EQUAL(first & 127, MPI_ERR_TAG);

    for (int i = 0; i < 1000; i++) {
        int code = MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_SELF);
        CHECK(code <= MPI_ERR_LASTCODE && class_of(code) == MPI_ERR_RANK);
    }
    CHECK_CLASS(first, MPI_ERR_TAG);
    CHECK(strcmp(string_of(first), "MPI_ERR_TAG: invalid tag") == 0);
}

static void added_codes_have_their_class_and_string(void)
{
    int before = last_used_code(), class, code;
    CHECK(before >= MPI_ERR_LASTCODE);
    MPI_Add_error_class(&class);
    CHECK(class > before && last_used_code() == class);
    MPI_Add_error_code(class, &code);
    CHECK(class_of(class) == class && class_of(code) == class);

    CHECK(strcmp(string_of(code), "") == 0);
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "the mesh is tangled");
    CHECK(strcmp(string_of(code), "the mesh is tangled") == 0);

    CHECK_CLASS(MPI_Remove_error_class(class), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_CLASS(MPI_Remove_error_class(class), MPI_SUCCESS);
    CHECK_EQUAL(last_used_code(), before);
    CHECK_CLASS(MPI_Add_error_code(class, &code), MPI_ERR_ARG);
}

static void a_code_can_join_a_predefined_class(void)
{
    int code;
    MPI_Add_error_code(MPI_ERR_TRUNCATE, &code);
    CHECK_CLASS(code, MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Add_error_string(MPI_ERR_TRUNCATE, "mine"), MPI_ERR_ARG);

    char too_long[MPI_MAX_ERROR_STRING + 1] = {0};
    memset(too_long, 'x', MPI_MAX_ERROR_STRING);
    CHECK_CLASS(MPI_Add_error_string(code, too_long), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Add_error_string(code, too_long + 1), MPI_SUCCESS);
    CHECK(strcmp(string_of(code), too_long + 1) == 0);
}

int main(int argc, char **argv)
{
    predefined_classes_have_their_names();
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    each_recent_error_keeps_its_own_facts();
    added_codes_have_their_class_and_string();
    a_code_can_join_a_predefined_class();
    MPI_Finalize();
    predefined_classes_have_their_names();
    return 0;
}
