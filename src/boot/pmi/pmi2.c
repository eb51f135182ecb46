#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/symbols.h"
#include "boot/pmi/mapping.h"
#include "boot/pmi/pmi.h"
#include "boot/pmi/store.h"
#include "boot/pmi/wire.h"

#define LIBRARY "libpmi2.so.0"

/* As pmi2.h declares them. Each returns 0 on success. */
static struct {
    int (*init)(int *is_spawned, int *size, int *rank, int *appnum);
    int (*get_job_id)(char *id, int room);
    int (*get_job_attribute)(const char *name, char *text, int room, int *is_found);
    int (*put)(const char *key, const char *text);
    int (*fence)(void);
    int (*get)(const char *job_id, int owner, const char *key, char *text, int room, int *length);
    int (*abort)(int ends_job, const char *message);
    int (*finalize)(void);
} pmi2;

static const struct symbol symbols[] = {
    {"PMI2_Init", &pmi2.init},
    {"PMI2_Job_GetId", &pmi2.get_job_id},
    {"PMI2_Info_GetJobAttr", &pmi2.get_job_attribute},
    {"PMI2_KVS_Put", &pmi2.put},
    {"PMI2_KVS_Fence", &pmi2.fence},
    {"PMI2_KVS_Get", &pmi2.get},
    {"PMI2_Abort", &pmi2.abort},
    {"PMI2_Finalize", &pmi2.finalize},
};

static char job_id[STORE_TEXT_BYTES];

static struct error *outcome(const char *call, int code)
{
    return code == 0 ? NULL : service_failure("%s of " LIBRARY " failed with code %d", call, code);
}

static struct error *put_text(const char *key, const char *text)
{
    return outcome("PMI2_KVS_Put", pmi2.put(key, text));
}

static struct error *get_text(int owner, const char *key, const char **text)
{
    static char got[STORE_TEXT_BYTES];
    *text = got;
    return outcome("PMI2_KVS_Get", pmi2.get(job_id, owner, key, got, sizeof got, &(int){0}));
}

static struct store store = {.text_bytes = STORE_TEXT_BYTES, .put = put_text, .get = get_text};

static bool is_offered(void)
{
    return getenv("PALS_APID") != NULL;
}

/* Cray's library has room for about three keys a rank, and ends the job at one more. Keel puts up to five,
 * and one for each 511 bytes of a network address. */
static void ask_for_room(int size)
{
    enum { KEYS_PER_RANK = 12, KEYS_PER_JOB = 64 };
    char keys[24];
    snprintf(keys, sizeof keys, "%lld", (long long)size * KEYS_PER_RANK + KEYS_PER_JOB);
    if (size > 0)
        setenv("PMI_MAX_KVS_ENTRIES", keys, false);
}

static struct error *load(void)
{
    struct error *error = symbols_load(LIBRARY, symbols, COUNT_OF(symbols));
    if (!error)
        return NULL;
    return error_cure(error, "put Cray's PMI library on LD_LIBRARY_PATH (module load cray-pmi), or start the "
                             "job with `keel run`");
}

/* A library that does not know the launcher makes a job of one rank, and reports success. */
static struct error *check_recognition(const struct job *joined)
{
    bool expects_more = service_variable("PALS_RANKID", 0) > 0 ||
                        service_variable("PALS_LOCAL_SIZE", 1) > 1 ||
                        service_variable("PMI_SIZE", service_variable("SLURM_STEP_NUM_TASKS", 1)) > 1;
    if (joined->size > 1 || !expects_more)
        return NULL;
    struct error *error = error_new(MPI_ERR_OTHER, "the launcher started several ranks, but the " LIBRARY
                                                   " that was loaded does not know that launcher");
    return error_cure(error_cause(error, "launcher-mismatch"),
                      "put Cray's PMI library first on LD_LIBRARY_PATH (module load cray-pmi), or start the "
                      "job with `srun --mpi=pmi2` or `keel run`");
}

static struct error *join(struct job *joined)
{
    ask_for_room(service_variable("PMI_SIZE", service_variable("SLURM_STEP_NUM_TASKS", 0)));
    struct error *error = load();
    if (!error)
        error = outcome("PMI2_Init", pmi2.init(&(int){0}, &joined->size, &joined->rank, &joined->appnum));
    if (!error)
        error = check_recognition(joined);
    if (!error)
        error = outcome("PMI2_Job_GetId", pmi2.get_job_id(job_id, sizeof job_id));
    if (error)
        return error;
    ask_for_room(joined->size); /* where no variable told the size; the library may have looked already */
    joined->appnum = (int)larger(joined->appnum, 0);
    store.rank = joined->rank;
    if (wire_inherited_socket() >= 0)
        fcntl(wire_inherited_socket(), F_SETFD, FD_CLOEXEC);

    char mapping[STORE_TEXT_BYTES];
    int is_found = 0;
    if (pmi2.get_job_attribute("PMI_process_mapping", mapping, sizeof mapping, &is_found) == 0 && is_found)
        mapping_adopt(mapping, joined);
    return NULL;
}

static struct error *put(const char *name, const void *value, int bytes)
{
    return store_put(&store, name, value, bytes);
}

static struct error *fence(void)
{
    return outcome("PMI2_KVS_Fence", pmi2.fence());
}

static struct error *get(int rank, const char *name, void *value, int *bytes)
{
    return store_get(&store, rank, name, value, bytes);
}

static void leave(void)
{
    pmi2.finalize();
}

/* The call has no room for a status, but Slurm's library exits with the flag, which must not be 0. */
static void abort_job(int status)
{
    pmi2.abort(status != 0 ? status : 1, "a rank has ended the job");
}

const struct service pmi2_service = {.name = "PMI-2",
                                     .is_offered = is_offered,
                                     .join = join,
                                     .put = put,
                                     .fence = fence,
                                     .get = get,
                                     .leave = leave,
                                     .abort = abort_job};
