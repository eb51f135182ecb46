/* A file of the history of nodes. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/history/incident_file.h"
#include "doctor/history/node_name.h"
#include "fuzz/fuzz.h"

enum { WRITTEN_WHOLE = 1000 /* bytes of a text */ };

const int fuzz_quick_runs = 3000;

static struct folder descriptors;

static struct incident_file read_bytes(const char *bytes, size_t length)
{
    return incident_file_read(&descriptors, basename(fuzz_file(bytes, length)));
}

static void require_kept(const char *text, const char *again)
{
    REQUIRE(fuzz_is_harmless(text) && !strchr(text, '\n'));
    REQUIRE(fuzz_is_harmless(again) && (strlen(text) > WRITTEN_WHOLE || strcmp(text, again) == 0));
}

static void require_round_trip(const struct incident *incident)
{
    char *text = incident_file_text(incident);
    struct incident_file again = read_bytes(text, strlen(text));
    REQUIRE(again.state == FILE_GOOD && !again.has_unknown_fields && again.incident.time == incident->time);
    require_kept(incident->node, again.incident.node);
    require_kept(incident->cause, again.incident.cause);
    require_kept(incident->detail, again.incident.detail);
    require_kept(incident->source, again.incident.source);
    require_kept(incident->identity, again.incident.identity);
    incident_clear(&again.incident);
    free(text);
}

struct error *fuzz_one(struct input input)
{
    struct incident_file file = read_bytes(input.bytes, input.length);
    if (file.state != FILE_GOOD)
        return error_new(MPI_ERR_IO, "%s", file.problem);
    struct node_name key = node_name_key(file.incident.node);
    REQUIRE(key.text[0] != '\0' && strcmp(node_name_key(key.text).text, key.text) == 0);
    require_round_trip(&file.incident);
    incident_clear(&file.incident);
    return NULL;
}

void fuzz_setup(void)
{
    descriptors.fd = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fuzz_text_case(
        "{\"version\": 1, \"node\": \"Nid7.site\", \"time\": 1700000000, \"cause\": \"node-failure\",\r\n"
        " \"detail\": \"\\u001b[2J \\u009b \xc3\xa9\", \"source\": \"run\", \"identity\": \"0a\"}",
        NULL);
    fuzz_text_case("{\"version\":1,\"node\":\"FE80::0:1\",\"time\":9223372036854775807,\"cause\":\"\","
                   "\"identity\":\"\",\"later\":[1.5,null]}",
                   NULL);
    fuzz_text_case("{\"version\":1,\"node\":\"a;b\",\"time\":1,\"cause\":\"c\",\"identity\":\"i\"}",
                   "not a host name");
    fuzz_text_case("{\"version\":2}", "a later Keel");

    fuzz_flood_case("", "[", 60000, "", "depth");
    fuzz_flood_case("{", " ", 70000, "}", "over 64 KiB");
}
