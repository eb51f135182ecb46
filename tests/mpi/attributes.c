/* Attributes of communicators and datatypes: their callbacks, their keys, and the predefined ones.
 *
 * Run: -n 2
 */
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "support/check.h"

/* A value here is a letter. A key's callbacks note what they see, and return what they are told to. */
struct witness {
    int key;
    MPI_Comm comm;
    int copy_result, delete_result;
};

static char deleted[32];

static void *letter(int character)
{
    return (void *)(intptr_t)character;
}

static void note_deletion(void *value)
{
    deleted[strlen(deleted)] = (char)(intptr_t)value;
}

static bool were_deleted(const char *letters)
{
    bool matches = strcmp(deleted, letters) == 0;
    memset(deleted, 0, sizeof deleted);
    return matches;
}

static int copy_next_letter(MPI_Comm comm, int key, void *state, void *value, void *copy, int *is_inherited)
{
    struct witness *witness = state;
    CHECK_EQUAL(key, witness->key);
    witness->comm = comm;
    *(void **)copy = letter((int)(intptr_t)value + 1);
    *is_inherited = value != letter('z');
    return witness->copy_result;
}

static int delete_letter(MPI_Comm comm, int key, void *value, void *state)
{
    struct witness *witness = state;
    CHECK_EQUAL(key, witness->key);
    CHECK(size_of(comm) > 0);
    witness->comm = comm;
    note_deletion(value);
    return witness->delete_result;
}

static void watch(struct witness *witness, MPI_Comm comm, int character)
{
    *witness = (struct witness){0};
    MPI_Comm_create_keyval(copy_next_letter, delete_letter, &witness->key, witness);
    MPI_Comm_set_attr(comm, witness->key, letter(character));
}

/* Frees a copy of the key, so that the callbacks can still compare theirs with it. */
static void free_key(int key)
{
    CHECK_CLASS(MPI_Comm_free_keyval(&key), MPI_SUCCESS);
    CHECK_EQUAL(key, MPI_KEYVAL_INVALID);
}

static void *value_of(MPI_Comm comm, int key)
{
    void *value = NULL;
    int found;
    CHECK_CLASS(MPI_Comm_get_attr(comm, key, &value, &found), MPI_SUCCESS);
    CHECK_EQUAL(found, value != NULL);
    return value;
}

static MPI_Comm duplicate(MPI_Comm comm)
{
    MPI_Comm copy;
    CHECK_CLASS(MPI_Comm_dup(comm, &copy), MPI_SUCCESS);
    return copy;
}

static void each_value_is_deleted_once_and_the_newest_first(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    struct witness first, second, third;
    watch(&first, comm, 'a');
    watch(&second, comm, 'b');
    watch(&third, comm, 'c');
    MPI_Comm_set_attr(comm, first.key, letter('d'));
    CHECK(were_deleted("a") && first.comm == comm);
    CHECK(value_of(comm, first.key) == letter('d'));

    MPI_Comm_delete_attr(comm, second.key);
    MPI_Comm_delete_attr(comm, second.key);
    CHECK(were_deleted("b") && value_of(comm, second.key) == NULL);
    MPI_Comm_free(&comm);
    CHECK(were_deleted("dc"));
    free_key(first.key);
    free_key(second.key);
    free_key(third.key);
}

static void only_duplicates_inherit_and_as_the_callback_says(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    struct witness passed, withheld;
    watch(&passed, comm, 'a');
    watch(&withheld, comm, 'z');
    MPI_Comm copy = duplicate(comm);
    CHECK(passed.comm == comm && withheld.comm == comm);
    CHECK(value_of(copy, passed.key) == letter('b') && value_of(copy, withheld.key) == NULL);

    MPI_Comm late, part;
    MPI_Request request;
    MPI_Comm_idup(copy, &late, &request);
    MPI_Comm_delete_attr(copy, passed.key);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value_of(late, passed.key) == letter('c'));
    MPI_Comm_split(comm, 0, 0, &part);
    CHECK(value_of(part, passed.key) == NULL);

    free_key(passed.key);
    free_key(withheld.key);
    MPI_Comm_free(&part);
    MPI_Comm_free(&late);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
    CHECK(were_deleted("bcza"));
}

static void a_failed_copy_undoes_the_duplicate(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    struct witness good, bad;
    watch(&good, comm, 'a');
    watch(&bad, comm, 'm');
    bad.copy_result = MPI_ERR_TRUNCATE;
    MPI_Comm copy = MPI_COMM_WORLD;
    MPI_Request request;
    CHECK_EQUAL(MPI_Comm_dup(comm, &copy), MPI_ERR_TRUNCATE);
    CHECK(were_deleted("b") && copy == MPI_COMM_NULL);
    CHECK_EQUAL(MPI_Comm_idup(comm, &copy, &request), MPI_ERR_TRUNCATE);
    CHECK(were_deleted("b"));
    MPI_Comm_free(&comm);
    CHECK(were_deleted("ma"));
    free_key(good.key);
    free_key(bad.key);
}

static void a_failed_delete_changes_nothing(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    struct witness witness;
    watch(&witness, comm, 'a');
    witness.delete_result = MPI_ERR_TRUNCATE;
    CHECK_EQUAL(MPI_Comm_set_attr(comm, witness.key, letter('b')), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(MPI_Comm_delete_attr(comm, witness.key), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(MPI_Comm_free(&comm), MPI_ERR_TRUNCATE);
    CHECK(value_of(comm, witness.key) == letter('a'));
    witness.delete_result = MPI_SUCCESS;
    CHECK_EQUAL(MPI_Comm_free(&comm), MPI_SUCCESS);
    CHECK(were_deleted("aaaa"));
    free_key(witness.key);
}

static int delete_everything(MPI_Comm comm, int key, void *value, void *other_key)
{
    note_deletion(value);
    MPI_Comm_delete_attr(comm, *(int *)other_key);
    MPI_Comm_delete_attr(comm, key);
    return MPI_Comm_free_keyval(&key);
}

static void a_callback_may_delete_attributes_and_free_its_key(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    struct witness victim;
    int key;
    watch(&victim, comm, 'a');
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_everything, &key, &victim.key);
    MPI_Comm_set_attr(comm, key, letter('b'));
    free_key(key);
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_SUCCESS);
    CHECK(were_deleted("ba"));
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL), MPI_ERR_KEYVAL);
    free_key(victim.key);
}

static void the_deprecated_calls_and_predefined_callbacks_work(void)
{
    MPI_Comm comm = duplicate(MPI_COMM_WORLD);
    int copied, dropped, found;
    MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, &copied, NULL);
    MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, &dropped, NULL);
    MPI_Attr_put(comm, copied, letter('a'));
    MPI_Attr_put(comm, dropped, letter('b'));
    MPI_Comm copy = duplicate(comm);
    void *value;
    MPI_Attr_get(copy, copied, &value, &found);
    CHECK(found && value == letter('a') && value_of(copy, dropped) == NULL);
    MPI_Attr_delete(copy, copied);
    CHECK(value_of(copy, copied) == NULL);
    MPI_Keyval_free(&copied);
    MPI_Keyval_free(&dropped);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static int delete_from_type(MPI_Datatype type, int key, void *value, void *state)
{
    CHECK_EQUAL(key, *(int *)state);
    note_deletion(value);
    return MPI_Type_size(type, &(int){0});
}

static void datatypes_have_attributes_of_their_own(void)
{
    int key, found;
    void *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, delete_from_type, &key, &key);
    MPI_Type_set_attr(MPI_INT, key, letter('a'));
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(found && value == letter('a'));
    MPI_Type_set_attr(copy, key, letter('b'));
    MPI_Type_free(&copy);
    MPI_Type_delete_attr(MPI_INT, key);
    CHECK(were_deleted("aba"));

    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_free_keyval(&key), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Type_get_attr(MPI_INT, MPI_TAG_UB, &value, &found), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Type_free_keyval(&key), MPI_SUCCESS);
}

static int predefined(int key)
{
    const int *value = value_of(MPI_COMM_WORLD, key);
    CHECK(value);
    return *value;
}

static bool is_on_one_node(void)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    bool has_all = size_of(node) == size_of(MPI_COMM_WORLD);
    MPI_Comm_free(&node);
    return has_all;
}

static void predefined_attributes_speak_the_program_s_abi(void)
{
    CHECK_EQUAL(predefined(MPI_TAG_UB), INT_MAX);
    CHECK_EQUAL(predefined(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(predefined(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined(MPI_WTIME_IS_GLOBAL), is_on_one_node());
    CHECK_EQUAL(predefined(MPI_APPNUM), 0);
    CHECK_EQUAL(predefined(MPI_UNIVERSE_SIZE), size_of(MPI_COMM_WORLD));
    CHECK(predefined(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
    int class;
    MPI_Add_error_class(&class);
    CHECK_EQUAL(predefined(MPI_LASTUSEDCODE), class);

    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_delete_attr(MPI_COMM_WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_free_keyval(&(int){MPI_TAG_UB}), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID, NULL), MPI_ERR_KEYVAL);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    each_value_is_deleted_once_and_the_newest_first();
    only_duplicates_inherit_and_as_the_callback_says();
    a_failed_copy_undoes_the_duplicate();
    a_failed_delete_changes_nothing();
    a_callback_may_delete_attributes_and_free_its_key();
    the_deprecated_calls_and_predefined_callbacks_work();
    datatypes_have_attributes_of_their_own();
    predefined_attributes_speak_the_program_s_abi();
    MPI_Finalize();
}
