/* The macros of pmix.h are avoided: from version 5 on they call functions that older libraries lack. */
#include "boot/pmix/client.h"

#include <pmix.h>
#include <stdio.h>
#include <string.h>

#include "base/symbols.h"
#include "base/thread.h"
#include "boot/ancestors.h"
#include "boot/exchange.h"
#include "boot/pmi/mapping.h"

#define LIBRARY "libpmix.so.2"

static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence) *fence;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Abort) *abort;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Error_string) *describe;
} pmix;

static const struct symbol symbols[] = {
    {"PMIx_Init", &pmix.init},         {"PMIx_Put", &pmix.put},
    {"PMIx_Commit", &pmix.commit},     {"PMIx_Fence", &pmix.fence},
    {"PMIx_Get", &pmix.get},           {"PMIx_Abort", &pmix.abort},
    {"PMIx_Finalize", &pmix.finalize}, {"PMIx_Error_string", &pmix.describe},
};

static pmix_proc_t self;

static struct error *outcome(const char *call, pmix_status_t status)
{
    return status == PMIX_SUCCESS ? NULL : service_failure("%s failed: %s", call, pmix.describe(status));
}

/* The library that the launcher itself runs on is sure to suit it, and is often off the search path. */
static struct error *load(void)
{
    char path[PATH_MAX];
    if (ancestor_maps(ancestor_that_set("PMIX_NAMESPACE"), "/" LIBRARY, path)) {
        struct error *error = symbols_load(path, symbols, COUNT_OF(symbols));
        if (!error)
            return NULL;
        error_free(error);
    }
    struct error *error = symbols_load(LIBRARY, symbols, COUNT_OF(symbols));
    if (!error)
        return NULL;
    return error_cure(error,
                      "put the launcher's PMIx library on LD_LIBRARY_PATH (on Debian, install libpmix2), "
                      "or start the job with `keel run` or `srun --mpi=pmi2`");
}

static void release(pmix_value_t *value)
{
    if (value && value->type == PMIX_STRING)
        free(value->data.string);
    if (value && value->type == PMIX_BYTE_OBJECT)
        free(value->data.bo.bytes);
    free(value);
}

/* What the launcher told every process at the start, or NULL. The server is not asked. */
static pmix_value_t *look_up(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_proc_t process = self;
    process.rank = rank;
    pmix_info_t locally = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value = NULL;
    if (pmix.get(&process, key, &locally, 1, &value) == PMIX_SUCCESS && value && value->type == type)
        return value;
    release(value);
    return NULL;
}

/* Slurm gives some numbers as ints, which version 3 passes on as they are. */
static int64_t number_of(pmix_rank_t rank, const char *key, int otherwise)
{
    pmix_value_t *value = look_up(rank, key, PMIX_UINT32) ?: look_up(rank, key, PMIX_INT);
    int64_t number = value ? (int64_t)value->data.uint32 : otherwise;
    release(value);
    return number;
}

static int64_t node_of(int rank)
{
    return number_of(rank, PMIX_NODEID, -1);
}

static void read_mapping(struct job *joined)
{
    if (number_of(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE, 0) == joined->size) {
        node_map_append(&joined->nodes, 0, 1, joined->size);
        return;
    }
    pmix_value_t *mapping = look_up(PMIX_RANK_WILDCARD, PMIX_ANL_MAP, PMIX_STRING);
    if (mapping && mapping->data.string)
        mapping_parse(mapping->data.string, joined->size, &joined->nodes);
    release(mapping);
}

static struct error *join(struct job *joined)
{
    struct error *error = load();
    if (error)
        return error;
    sigset_t mask = thread_block_signals();
    error = outcome("PMIx_Init", pmix.init(&self, NULL, 0));
    thread_restore_signals(&mask);
    if (error)
        return error_cure(error,
                          "put the launcher's own PMIx library first on LD_LIBRARY_PATH; if its job is "
                          "over, unset PMIX_NAMESPACE and PMIX_RANK");
    joined->rank = (int)self.rank;
    joined->size = (int)number_of(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, -1);
    joined->appnum = (int)number_of(self.rank, PMIX_APPNUM, 0);
    read_mapping(joined);
    return NULL;
}

static void name_key(pmix_key_t key, const char *name)
{
    snprintf(key, sizeof(pmix_key_t), "keel.%s", name);
}

/* A byte object cannot be empty in every version, so each gets one byte more. */
static struct error *put(const char *name, const void *value, int bytes)
{
    pmix_key_t key;
    name_key(key, name);
    char padded[EXCHANGE_VALUE_LIMIT + 1] = {0};
    memcpy(padded, value, bytes);
    pmix_value_t object = {.type = PMIX_BYTE_OBJECT, .data.bo = {padded, bytes + 1}};
    return outcome("PMIx_Put", pmix.put(PMIX_GLOBAL, key, &object));
}

static struct error *await_all(const pmix_info_t *wishes, size_t count)
{
    pmix_status_t status = pmix.fence(NULL, 0, wishes, count);
    struct error *error = outcome("PMIx_Fence", status);
    if (status != PMIX_ERR_TIMEOUT)
        return error;
    return error_cure(error, "look for a rank that is late; Slurm waits for SLURM_PMIX_TIMEOUT seconds, "
                             "usually 300");
}

static struct error *fence(void)
{
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    struct error *error = outcome("PMIx_Commit", pmix.commit());
    return error ? error : await_all(&collect, 1);
}

/* A fence that collects sends every node all the values that were ever put, and not just the new ones. */
static struct error *barrier(void)
{
    return await_all(NULL, 0);
}

static struct error *get(int rank, const char *name, void *value, int *bytes)
{
    pmix_key_t key;
    name_key(key, name);
    pmix_proc_t owner = self;
    owner.rank = rank;
    pmix_value_t *object = NULL;
    pmix_status_t status = pmix.get(&owner, key, NULL, 0, &object);
    if (status != PMIX_SUCCESS)
        return service_failure("PMIx_Get of the value '%s' of rank %d failed: %s", name, rank,
                               pmix.describe(status));
    struct error *error = NULL;
    if (object->type == PMIX_BYTE_OBJECT && object->data.bo.size - 1 <= (size_t)*bytes) {
        *bytes = (int)object->data.bo.size - 1;
        memcpy(value, object->data.bo.bytes, *bytes);
    } else {
        error = service_failure("the value '%s' of rank %d is longer than %d bytes", name, rank, *bytes);
    }
    release(object);
    return error;
}

static void leave(void)
{
    pmix.finalize(NULL, 0);
}

static void abort_job(int status)
{
    pmix.abort(status, "", NULL, 0);
}

const struct service pmix_service = {.name = "PMIx",
                                     .is_offered = pmix_is_offered,
                                     .join = join,
                                     .node_of = node_of,
                                     .put = put,
                                     .fence = fence,
                                     .barrier = barrier,
                                     .get = get,
                                     .leave = leave,
                                     .abort = abort_job};
