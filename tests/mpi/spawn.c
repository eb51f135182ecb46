/* Spawning, also from a spawned job, and published names. The program spawns itself.
 *
 * Run: -n 2
 */
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "support/bridge.h"

#define AWKWARD "two words; $(date) 'q' \"\n"

static char self[PATH_MAX];

static int attribute(int key)
{
    int *value = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static MPI_Comm parent_now(void)
{
    MPI_Comm parent = MPI_COMM_WORLD;
    MPI_Comm_get_parent(&parent);
    return parent;
}

static void spawn_grandchild(void)
{
    MPI_Comm child;
    MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child, MPI_ERRCODES_IGNORE);
    try_messages(child);
    MPI_Comm_free(&child);
}

static void be_grandchild(MPI_Comm parent)
{
    CHECK_EQUAL(remote_size_of(parent), 1);
    try_messages(parent);
    MPI_Comm_free(&parent);
    CHECK(parent_now() == MPI_COMM_NULL);
}

static void check_own_start(int argc, char **argv)
{
    bool is_first = rank_in(MPI_COMM_WORLD) == 0;
    CHECK_EQUAL(size_of(MPI_COMM_WORLD), 3);
    CHECK_EQUAL(attribute(MPI_APPNUM), !is_first);
    CHECK_EQUAL(argc, is_first ? 4 : 2);
    if (is_first)
        CHECK(strcmp(argv[1], AWKWARD) == 0 && strcmp(argv[2], "") == 0 && strcmp(argv[3], ":") == 0);
    char directory[PATH_MAX];
    CHECK(getcwd(directory, sizeof directory));
    CHECK_EQUAL(strcmp(directory, "/") == 0, !is_first);
}

static void be_child(MPI_Comm parent, int argc, char **argv)
{
    check_own_start(argc, argv);
    CHECK(attribute(MPI_UNIVERSE_SIZE) >= size_of(parent) + remote_size_of(parent));
    CHECK(parent_now() == parent);
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Comm_get_name(parent, name, &(int){0});
    CHECK(strcmp(name, "MPI_COMM_PARENT") == 0);
    try_everything(parent, true);
    if (rank_in(parent) == 0)
        spawn_grandchild();
    MPI_Comm_disconnect(&parent);
    CHECK(parent_now() == MPI_COMM_NULL);
}

static void two_programs_start_as_the_last_rank_says(void)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", self);
    MPI_Info infos[2] = {MPI_INFO_NULL};
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[1], "wdir", "/");
    MPI_Info_set(infos[1], "path", dirname(folder));
    MPI_Info_set(infos[1], "unheard_of", "passed over");
    char *commands[] = {self, strrchr(self, '/') + 1};
    char **arguments[] = {(char *[]){AWKWARD, "", ":", NULL}, (char *[]){"second", NULL}};
    int root = size_of(MPI_COMM_WORLD) - 1;
    int codes[4] = {-1, -1, -1, -1};
    MPI_Comm children;
    if (rank_in(MPI_COMM_WORLD) == root)
        CHECK_CLASS(MPI_Comm_spawn_multiple(2, commands, arguments, (int[]){1, 2}, infos, root,
                                            MPI_COMM_WORLD, &children, codes),
                    MPI_SUCCESS);
    else
        CHECK_CLASS(
            MPI_Comm_spawn_multiple(-1, NULL, NULL, NULL, NULL, root, MPI_COMM_WORLD, &children, codes),
            MPI_SUCCESS);
    CHECK(codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS && codes[3] == -1);
    MPI_Comm_set_errhandler(children, MPI_ERRORS_ARE_FATAL);
    try_everything(children, false);
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&infos[1]);
}

static void check_refusal(const char *command, const char *key, const char *value, const char *words)
{
    MPI_Info info;
    MPI_Info_create(&info);
    if (key)
        MPI_Info_set(info, key, value);
    int codes[3] = {-1, -1, -1};
    MPI_Comm children = MPI_COMM_WORLD;
    int code = MPI_Comm_spawn(command, MPI_ARGV_NULL, 2, info, 0, MPI_COMM_WORLD, &children, codes);
    CHECK_CLASS(code, MPI_ERR_SPAWN);
    CHECK(children == MPI_COMM_NULL);
    CHECK(codes[0] == MPI_ERR_SPAWN && codes[1] == MPI_ERR_SPAWN && codes[2] == -1);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    if (!strstr(text, words))
        fprintf(stderr, "%s\n", text);
    CHECK(strstr(text, words));
    MPI_Info_free(&info);
}

static void every_member_hears_why_a_program_cannot_start(void)
{
    check_refusal("/no/such/program", NULL, NULL, "there is no program /no/such/program");
    check_refusal(self, "wdir", "/no/such/folder", "cannot work in '/no/such/folder'");
    check_refusal(self, "host", "a;b", "a;b");
    check_refusal("true", NULL, NULL, "exited without calling MPI_Init");
}

static int spawn_wrongly(const char *command, char **arguments, int count)
{
    MPI_Comm children;
    return MPI_Comm_spawn(command, arguments, count, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                          MPI_ERRCODES_IGNORE);
}

static void the_roots_mistakes_reach_every_member(void)
{
    CHECK_CLASS(spawn_wrongly(NULL, MPI_ARGV_NULL, 1), MPI_ERR_ARG);
    CHECK_CLASS(spawn_wrongly(self, MPI_ARGV_NULL, 0), MPI_ERR_ARG);
    CHECK_CLASS(spawn_wrongly(self, MPI_ARGV_NULL, INT_MAX), MPI_ERR_SPAWN);
    char *huge = calloc(9 << 20, 1);
    memset(huge, 'x', (9 << 20) - 1);
    CHECK_CLASS(spawn_wrongly(self, (char *[]){huge, NULL}, 1), MPI_ERR_SPAWN);
    free(huge);
}

static void a_name_lasts_until_its_publisher_withdraws_it(void)
{
    bool is_publisher = rank_in(MPI_COMM_WORLD) == 0;
    char service[100];
    snprintf(service, sizeof service, "../" AWKWARD "%d %.9f", getpid(), MPI_Wtime());
    MPI_Bcast(service, sizeof service, MPI_CHAR, 0, MPI_COMM_WORLD);
    char port[MPI_MAX_PORT_NAME];
    for (int round = 0; round < 2; round++) {
        const char *published = round == 0 ? "a rather long port" : "short";
        CHECK_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_ERR_NAME);
        MPI_Barrier(MPI_COMM_WORLD);
        if (is_publisher)
            CHECK_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, published), MPI_SUCCESS);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE);
        CHECK_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, is_publisher ? "other" : published),
                    MPI_ERR_SERVICE);
        CHECK_CLASS(MPI_Lookup_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK(strcmp(port, published) == 0);
        MPI_Barrier(MPI_COMM_WORLD);
        if (is_publisher)
            CHECK_CLASS(MPI_Unpublish_name(service, MPI_INFO_NULL, published), MPI_SUCCESS);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK_CLASS(MPI_Publish_name("", MPI_INFO_NULL, "port"), MPI_ERR_SERVICE);
    CHECK_CLASS(MPI_Publish_name(service, MPI_INFO_NULL, ""), MPI_ERR_PORT);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(realpath("/proc/self/exe", self));
    MPI_Comm parent = parent_now();
    if (parent != MPI_COMM_NULL && argc == 1) {
        be_grandchild(parent);
    } else if (parent != MPI_COMM_NULL) {
        be_child(parent, argc, argv);
    } else {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        CHECK(chdir("/tmp") == 0);
        every_member_hears_why_a_program_cannot_start();
        the_roots_mistakes_reach_every_member();
        two_programs_start_as_the_last_rank_says();
        a_name_lasts_until_its_publisher_withdraws_it();
    }
    MPI_Finalize();
}
