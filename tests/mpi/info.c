/* Info objects behave like an ordered table before, while and after MPI runs.
 *
 * Run: -n 2 -- north south
 */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "support/check.h"

enum { KEYS = 40, STEPS = 1000 };

/* Keys and values are numbers, which the info object holds as text. */
struct table {
    int count;
    int keys[KEYS], values[KEYS];
};

struct word {
    char text[16];
};

static struct word word_for(int number)
{
    struct word word;
    snprintf(word.text, sizeof word.text, "%d", number);
    return word;
}

static bool holds(MPI_Info info, const char *key, const char *wanted)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int size = sizeof value;
    int found;
    MPI_Info_get_string(info, key, &size, value, &found);
    return found && size == (int)strlen(wanted) + 1 && strcmp(value, wanted) == 0;
}

static void check_table(MPI_Info info, const struct table *table)
{
    int count;
    MPI_Info_get_nkeys(info, &count);
    CHECK_EQUAL(count, table->count);
    for (int i = 0; i < count; i++) {
        char key[MPI_MAX_INFO_KEY + 1];
        MPI_Info_get_nthkey(info, i, key);
        CHECK(strcmp(key, word_for(table->keys[i]).text) == 0);
        CHECK(holds(info, key, word_for(table->values[i]).text));
    }
}

static void change_at_random(struct random *random, MPI_Info info, struct table *table)
{
    int key = random_below(random, KEYS);
    int place = 0;
    while (place < table->count && table->keys[place] != key)
        place++;
    if (place < table->count && random_below(random, 2)) {
        MPI_Info_delete(info, word_for(key).text);
        for (table->count--; place < table->count; place++) {
            table->keys[place] = table->keys[place + 1];
            table->values[place] = table->values[place + 1];
        }
        return;
    }
    table->count += place == table->count;
    table->keys[place] = key;
    table->values[place] = random_below(random, 100000);
    MPI_Info_set(info, word_for(key).text, word_for(table->values[place]).text);
}

static void changes_agree_with_a_table_and_spare_a_copy(void)
{
    struct random random = {test_seed()};
    struct table table = {0};
    MPI_Info info, copy;
    MPI_Info_create(&info);
    for (int step = 0; step < STEPS; step++) {
        struct table before = table;
        MPI_Info_dup(info, &copy);
        change_at_random(&random, info, &table);
        check_table(info, &table);
        check_table(copy, &before);
        MPI_Info_free(&copy);
    }
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);
}

static void short_buffers_get_a_terminated_beginning(MPI_Info info)
{
    MPI_Info_set(info, "sea", "baltic");
    char value[8] = "#######";
    int found;
    int size = 3;
    MPI_Info_get_string(info, "sea", &size, value, &found);
    CHECK(found && size == 7 && memcmp(value, "ba\0####", 8) == 0);
    MPI_Info_get(info, "sea", 3, value, &found);
    CHECK(found && memcmp(value, "bal\0###", 8) == 0);
    size = 0;
    MPI_Info_get_string(info, "sea", &size, NULL, &found);
    CHECK(found && size == 7);
    MPI_Info_get_valuelen(info, "sea", &size, &found);
    CHECK(found && size == 6);
}

static void a_missing_key_leaves_the_results_alone(MPI_Info info)
{
    char value[8] = "#";
    int found;
    int size = 5;
    MPI_Info_get_string(info, "SEA", &size, value, &found);
    CHECK(!found && size == 5 && value[0] == '#');
    MPI_Info_get_valuelen(info, "SEA", &size, &found);
    CHECK(!found && size == 5);
}

static void bad_keys_and_values_are_refused(MPI_Info info)
{
    char text[MPI_MAX_INFO_VAL + 2] = "";
    memset(text, 'x', sizeof text - 1);
    const char *end = text + sizeof text - 1;
    CHECK_CLASS(MPI_Info_set(info, end - 255, end - MPI_MAX_INFO_VAL), MPI_SUCCESS);
    CHECK(holds(info, end - 255, end - MPI_MAX_INFO_VAL));
    CHECK_CLASS(MPI_Info_set(info, end - 256, "value"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "", "value"), MPI_ERR_INFO_KEY);
    CHECK_CLASS(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE);
    CHECK_CLASS(MPI_Info_delete(info, "key"), MPI_ERR_INFO_NOKEY);
    CHECK_CLASS(MPI_Info_get_nthkey(info, 2, text), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO);
}

static void check_describes_process(MPI_Info info, const char *command)
{
    char directory[MPI_MAX_INFO_VAL];
    CHECK(getcwd(directory, sizeof directory));
    CHECK(holds(info, "wdir", directory));
    CHECK(holds(info, "command", command));
    CHECK(holds(info, "argv", "north south"));
}

static void the_environment_describes_the_process(const char *command)
{
    MPI_Info info;
    check_describes_process(MPI_INFO_ENV, command);
    MPI_Info_create_env(0, NULL, &info);
    check_describes_process(info, command);
    MPI_Info_free(&info);
    MPI_Info_create_env(3, (char *[]){"other", "north", "south", NULL}, &info);
    check_describes_process(info, "other");
    MPI_Info_free(&info);
}

static void a_communicator_tells_its_memory_kinds_whatever_the_environment_holds(void)
{
    MPI_Info info;
    MPI_Info_delete(MPI_INFO_ENV, "mpi_memory_alloc_kinds");
    MPI_Comm_get_info(MPI_COMM_WORLD, &info);
    CHECK(holds(info, "mpi_memory_alloc_kinds", "mpi,system"));
    MPI_Info_free(&info);
}

static void *make_and_free_many(void *value)
{
    for (int step = 0; step < STEPS; step++) {
        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        MPI_Info_set(info, "thread", value);
        CHECK(holds(info, "thread", value));
        MPI_Info_free(&info);
    }
    return NULL;
}

static void threads_need_no_initialisation(void)
{
    pthread_t other;
    pthread_create(&other, NULL, make_and_free_many, "other");
    make_and_free_many("main");
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    MPI_Info info;
    threads_need_no_initialisation();
    MPI_Info_create(&info);
    short_buffers_get_a_terminated_beginning(info);
    the_environment_describes_the_process(argv[0]);

    MPI_Init(&argc, &argv);
    CHECK(holds(MPI_INFO_ENV, "maxprocs", "2"));
    CHECK(holds(MPI_INFO_ENV, "thread_level", "MPI_THREAD_SINGLE"));
    changes_agree_with_a_table_and_spare_a_copy();
    a_communicator_tells_its_memory_kinds_whatever_the_environment_holds();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    bad_keys_and_values_are_refused(info);
    MPI_Finalize();

    the_environment_describes_the_process(argv[0]);
    a_missing_key_leaves_the_results_alone(info);
    CHECK(holds(info, "sea", "baltic"));
    MPI_Info_free(&info);
}
