#include "launch/muster/answer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "doctor/check/quick.h"
#include "doctor/report.h"

#define MARK "keel-host-answers "

enum { LIFETIME_SECONDS = 120 };

struct answer answer_make(void)
{
    struct findings findings = {0};
    quick_check(getenv("TMPDIR"), &findings);
    const struct finding *fault = findings_fault(&findings);
    return fault ? (struct answer){.has_fault = true, .fault = *fault} : (struct answer){0};
}

void answer_print(const char *identity_variable)
{
    alarm(LIFETIME_SECONDS); /* the end of a remote shell would not end a check that hangs */
    struct answer answer = answer_make();
    const char *identity = identity_variable ? getenv(identity_variable) : NULL;
    json_t *object = json_pack("{s:s}", "identity", identity ? identity : "");
    if (answer.has_fault) {
        json_object_set_new(object, "cause", report_json_text(answer.fault.cause));
        json_object_set_new(object, "measured", report_json_text(answer.fault.measured));
        json_object_set_new(object, "normal", report_json_text(answer.fault.normal));
        json_object_set_new(object, "cure", report_json_text(answer.fault.cure));
    }
    char *text = json_dumps(object, JSON_COMPACT);
    memory_required(text);
    printf("\n" MARK "%s\n", text);
    free(text);
    json_decref(object);
}

static void copy_text(const json_t *object, const char *key, char *text, size_t room)
{
    const char *value = json_string_value(json_object_get(object, key));
    snprintf(text, room, "%s", value ? value : "");
}

bool answer_read(const char *line, struct answer *answer)
{
    const char *mark = strstr(line, MARK); /* a label may come first */
    json_t *object = mark ? json_loads(mark + strlen(MARK), 0, NULL) : NULL;
    if (!object)
        return false;
    struct finding *fault = &answer->fault;
    copy_text(object, "identity", answer->identity, sizeof answer->identity);
    copy_text(object, "cause", fault->cause, sizeof fault->cause);
    copy_text(object, "measured", fault->measured, sizeof fault->measured);
    copy_text(object, "normal", fault->normal, sizeof fault->normal);
    copy_text(object, "cure", fault->cure, sizeof fault->cure);
    fault->severity = SEVERITY_BAD;
    answer->has_fault = fault->cause[0] != '\0';
    json_decref(object);
    return true;
}
