#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "boot/pmi/mapping.h"
#include "boot/pmi/pmi.h"
#include "boot/pmi/store.h"
#include "boot/pmi/wire.h"

#define MAPPING_KEY "PMI_process_mapping"
#define DIGEST_KEY "keel-mapping"
#define OBJECTION_KEY "keel-objection"

enum { MOST_SEGMENTS = 65536 };

static char store_name[256 + 1];

static struct error *put_text(const char *key, const char *text)
{
    return wire_ask("put_result", "cmd=put kvsname=%s key=%s value=%s", store_name, key, text);
}

static struct error *get_text(int owner, const char *key, const char **text)
{
    (void)owner;
    struct error *error = wire_ask("get_result", "cmd=get kvsname=%s key=%s", store_name, key);
    *text = error ? "" : wire_text("value") ?: "";
    return error;
}

static struct store store = {.put = put_text, .get = get_text};

static bool is_offered(void)
{
    return wire_inherited_socket() >= 0 || getenv("PMI_PORT");
}

/* A process that came by the port says who it is, and is told three things in return. */
static struct error *introduce(struct job *joined)
{
    struct error *error = wire_ask("initack", "cmd=initack pmiid=%d", service_variable("PMI_ID", -1));
    for (int i = 0; i < 3 && !error; i++) {
        error = wire_receive("set");
        joined->size = wire_number("size", joined->size);
        joined->rank = wire_number("rank", joined->rank);
    }
    return error;
}

static struct error *learn_of_store(void)
{
    struct error *error = wire_ask("my_kvsname", "cmd=get_my_kvsname");
    if (error)
        return error;
    snprintf(store_name, sizeof store_name, "%s", wire_text("kvsname") ?: "");
    error = wire_ask("maxes", "cmd=get_maxes");
    size_t rest_of_line = sizeof "cmd=put kvsname= key= value=" + strlen(store_name) + STORE_KEY_BYTES;
    store.text_bytes = (int)clamp(wire_number("vallen_max", STORE_TEXT_BYTES), 4,
                                  WIRE_REQUEST_BYTES - (int64_t)rest_of_line);
    return error;
}

static const char *job_attribute(const char *key)
{
    const char *text = NULL;
    error_free(get_text(0, key, &text));
    return text;
}

/* Intel's launcher cuts a long mapping up, and puts the number of segments in its place. */
static void read_segments(int count, struct job *joined)
{
    char *mapping = NULL;
    size_t bytes = 0;
    FILE *segments = open_memstream(&mapping, &bytes);
    memory_required(segments);
    for (int i = 1; i <= count; i++) {
        char key[STORE_KEY_BYTES];
        snprintf(key, sizeof key, MAPPING_KEY "-seg-%d/%d", i, count);
        const char *segment = job_attribute(key);
        if (!*segment)
            break;
        if (fputs(segment, segments) < 0)
            memory_die(strlen(segment));
    }
    fclose(segments);
    memory_required(mapping);
    mapping_parse(mapping, joined->size, &joined->nodes);
    free(mapping);
}

static void read_mapping(struct job *joined)
{
    static const char segmented[] = "segments=";
    const char *text = job_attribute(MAPPING_KEY);
    if (strncmp(text, segmented, strlen(segmented)) != 0) {
        mapping_parse(text, joined->size, &joined->nodes);
        return;
    }
    long count = strtol(text + strlen(segmented), NULL, 10);
    if (count >= 1 && count <= MOST_SEGMENTS)
        read_segments((int)count, joined);
}

static struct error *join(struct job *joined)
{
    joined->rank = service_variable("PMI_RANK", -1);
    joined->size = service_variable("PMI_SIZE", -1);
    bool comes_by_port = wire_inherited_socket() < 0;
    struct error *error = wire_open();
    if (!error && comes_by_port)
        error = introduce(joined);
    if (!error)
        error = wire_ask("response_to_init", "cmd=init pmi_version=1 pmi_subversion=1");
    if (!error)
        error = learn_of_store();
    if (!error)
        error = wire_ask("appnum", "cmd=get_appnum");
    if (error)
        return error;
    joined->appnum = (int)larger(wire_number("appnum", 0), 0); /* Slurm says -1 */
    store.rank = joined->rank;
    read_mapping(joined);
    return NULL;
}

static struct error *put(const char *name, const void *value, int bytes)
{
    return store_put(&store, name, value, bytes);
}

static struct error *fence(void)
{
    return wire_ask("barrier_out", "cmd=barrier_in");
}

/* Slurm names its store JOB.STEP. Variables would not do: another launcher's ranks may inherit them. */
static bool is_served_by_slurm(void)
{
    return strchr(store_name, '.') && store_name[strspn(store_name, "0123456789.")] == '\0';
}

static uint32_t digest_of(const struct node_map *map)
{
    enum { PRIME = 1000003 };
    uint32_t digest = 0;
    for (int i = 0; i < map->block_count; i++) {
        digest = digest * PRIME + map->blocks[i].first_node;
        digest = digest * PRIME + map->blocks[i].node_count;
        digest = digest * PRIME + map->blocks[i].ranks_per_node;
    }
    return digest;
}

static bool places_this_rank(const struct job *joined)
{
    return joined->nodes.block_count > 0 &&
           node_map_find(&joined->nodes, joined->rank) == service_variable("SLURM_NODEID", -1);
}

/* Slurm infers its mapping from the name of the distribution. That goes wrong for an arbitrary one and for
 * nodes that are ordered by topology, and the components of a step may each be told another. So a mapping
 * stands only if no rank objects. Slurm's store takes a key any number of times. */
static struct error *check_map(struct job *joined)
{
    if (!is_served_by_slurm())
        return NULL;
    char digest[16];
    snprintf(digest, sizeof digest, "%x", digest_of(&joined->nodes));
    struct error *error = joined->rank == 0 ? put_text(DIGEST_KEY, digest) : NULL;
    if (!error)
        error = fence();
    if (!error && (strcmp(job_attribute(DIGEST_KEY), digest) != 0 || !places_this_rank(joined)))
        error = put_text(OBJECTION_KEY, "yes");
    if (!error)
        error = fence();
    if (!error && *job_attribute(OBJECTION_KEY))
        node_map_clear(&joined->nodes);
    return error;
}

static struct error *get(int rank, const char *name, void *value, int *bytes)
{
    return store_get(&store, rank, name, value, bytes);
}

static void leave(void)
{
    error_free(wire_ask("finalize_ack", "cmd=finalize"));
    wire_close();
}

static void abort_job(int status)
{
    error_free(wire_send("cmd=abort exitcode=%d", status));
}

const struct service pmi1_service = {.name = "PMI-1",
                                     .is_offered = is_offered,
                                     .join = join,
                                     .check_map = check_map,
                                     .put = put,
                                     .fence = fence,
                                     .get = get,
                                     .leave = leave,
                                     .abort = abort_job};
