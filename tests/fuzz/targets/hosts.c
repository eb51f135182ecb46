/* Lists of hosts (l), host files (f) and Slurm's counts of tasks (s). */
#include <ctype.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "fuzz/fuzz.h"
#include "launch/format.h"
#include "launch/planner/allocation.h"
#include "launch/planner/hostfile.h"
#include "launch/words.h"

enum { ROOM = 300 /* names: the million that are allowed would take seconds an input */ };

const int fuzz_quick_runs = 3000;

/* No input means anything else on another machine. */
int getifaddrs(struct ifaddrs **ifap)
{
    return -1;
}

static void require_no_syntax(const char *name)
{
    REQUIRE(name[0] != '\0' && name[0] != '-' && strlen(name) <= LONGEST_HOST_NAME);
    for (; *name; name++)
        REQUIRE(isalnum((unsigned char)*name) || strchr("-_.", *name));
}

static void note_name(void *names, const struct mention *mention)
{
    require_no_syntax(mention->name);
    if (mention->user)
        require_no_syntax(mention->user);
    REQUIRE(mention->slots >= 0 && mention->slots <= MOST_SLOTS);
    words_append(names, mention->name);
}

static void require_round_trip(const struct words *names)
{
    char **vector = words_vector(names, 0);
    char *folded = hostlist_fold((const char *const *)vector, (int)words_count(names));
    struct words again = {0};
    REQUIRE(!hostlist_expand(folded, ROOM, note_name, &again));
    REQUIRE(again.length == names->length && memcmp(again.bytes, names->bytes, names->length) == 0);
    words_clear(&again);
    free(folded);
    free(vector);
}

static struct error *read_list(const char *list)
{
    struct words names = {0};
    struct error *error = hostlist_expand(list, ROOM, note_name, &names);
    REQUIRE(words_count(&names) <= (error ? 0 : ROOM));
    if (names.length > 0)
        require_round_trip(&names);
    words_clear(&names);
    return error;
}

static struct error *read_roster(struct input input, struct roster *roster)
{
    *roster = (struct roster){.mention_count = MOST_HOSTS - ROOM};
    return hostfile_read(fuzz_file(input.bytes, input.length), roster);
}

static void require_same_with_crlf(struct input input, const struct roster *plain)
{
    struct input saved = {memory_alloc(2 * input.length), 0};
    for (size_t i = 0; i < input.length; i++) {
        if (input.bytes[i] == '\n')
            saved.bytes[saved.length++] = '\r';
        saved.bytes[saved.length++] = input.bytes[i];
    }
    struct roster roster;
    REQUIRE(!read_roster(saved, &roster) && roster.host_count == plain->host_count);
    for (int i = 0; i < roster.host_count; i++) {
        REQUIRE(strcmp(roster.hosts[i]->name, plain->hosts[i]->name) == 0);
        REQUIRE(roster.hosts[i]->slots == plain->hosts[i]->slots);
    }
    roster_clear(&roster);
    free(saved.bytes);
}

static struct error *read_file(struct input input)
{
    struct roster roster;
    struct error *error = read_roster(input, &roster);
    for (int i = 0; i < roster.host_count; i++) {
        require_no_syntax(roster.hosts[i]->name);
        require_no_syntax(roster.hosts[i]->user ?: "nobody");
    }
    if (!error)
        require_same_with_crlf(input, &roster);
    roster_clear(&roster);
    return error;
}

static struct error *read_counts(const char *counts)
{
    char *variables[] = {format_string("SLURM_TASKS_PER_NODE=%s", counts), "SLURM_JOB_ID=1",
                         "SLURM_JOB_NODELIST=n[1-5]", "SLURM_NTASKS=9", NULL};
    char **before = environ;
    environ = variables;
    struct allocation allocation;
    struct error *error = allocation_read(&allocation);
    environ = before;
    for (int i = 0; i < allocation.hosts.host_count; i++)
        REQUIRE(allocation.hosts.hosts[i]->slots >= 1 && allocation.hosts.hosts[i]->slots <= MOST_SLOTS);
    roster_clear(&allocation.hosts);
    free(variables[0]);
    return error;
}

struct error *fuzz_one(struct input input)
{
    char choice = fuzz_take_choice(&input);
    if (choice == 'l')
        return read_list(input.bytes);
    return choice == 's' ? read_counts(input.bytes) : read_file(input);
}

void fuzz_setup(void)
{
    unsetenv("SLURMD_NODENAME");
    fuzz_text_case("lnid[0001-0004,0007],me@login:4 r[1-2]n[09-11].ib", NULL);
    fuzz_text_case("l10.0.0.[1-3],a9,a10,a010,n999999999999999999,n1000000000000000000", NULL);
    fuzz_text_case("lnid[1-99999999999]", "most hosts");
    fuzz_text_case("l-oProxyCommand=x", "cannot name a host");
    fuzz_text_case("f# hosts\na:4\nb slots = 2 max_slots=8\n\nc[1-3] user=me\na\nB.site\n", NULL);
    fuzz_text_case("f\xef\xbb\xbfn1, n2 : 2\r\nn3 CPU=1 ifhn=x binding=user:0\r\n", NULL);
    fuzz_text_case("fa:2 slots=3\n", "has a count already");
    fuzz_text_case("s2(x3),1,4", NULL);
    fuzz_text_case("s2(x99999999999)", "not a count for each");

    fuzz_flood_case("l", "[1-2]", 100000, "", "past 253 characters");
    fuzz_flood_case("f", "a", 1000000, "\n", "past 253 characters");
    char comment[64 * KIB + 1] = "";
    memset(comment, '#', 64 * KIB);
    fuzz_flood_case("fa\n", comment, KIB, "", "over 64 MiB");
}
