#include "launch/lookup.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct asker {
    struct asker *next;
    lookup_callback *callback;
    void *context;
};

struct question {
    struct value_header header;
    struct asker *askers;
};

static struct keystore known;
static void *questions; /* a search tree of those that are open */

static int compare_questions(const void *a, const void *b)
{
    return strncmp(((const struct question *)a)->header.key, ((const struct question *)b)->header.key,
                   KEY_ROOM);
}

static struct question *find_question(const struct value_header *header)
{
    struct question **found = tfind(&(struct question){.header = *header}, &questions, compare_questions);
    return found ? *found : NULL;
}

bool lookup_await(const struct value_header *header, lookup_callback *callback, void *context)
{
    const struct value *value = keystore_get(&known, header->key);
    if (value) {
        callback(header, value, context);
        return false;
    }
    struct question *question = find_question(header);
    if (!question) {
        question = memory_zeroed(1, sizeof *question);
        question->header = *header;
        memory_required(tsearch(question, &questions, compare_questions));
    }
    struct asker *asker = memory_alloc(sizeof *asker);
    *asker = (struct asker){question->askers, callback, context};
    question->askers = asker;
    return asker->next == NULL;
}

void lookup_deliver(struct evbuffer *body)
{
    struct value_header header;
    evbuffer_remove(body, &header, sizeof header);
    struct question *question = find_question(&header);
    if (!question)
        return;
    tdelete(question, &questions, compare_questions);
    if (!header.is_missing)
        keystore_put(&known, header.key, evbuffer_pullup(body, -1), evbuffer_get_length(body));
    while (question->askers) {
        struct asker *asker = question->askers;
        question->askers = asker->next;
        asker->callback(&header, keystore_get(&known, header.key), asker->context);
        free(asker);
    }
    free(question);
}

struct evbuffer *lookup_encode(const struct value_header *header, const struct value *value)
{
    struct value_header told = *header;
    told.is_missing = !value;
    struct evbuffer *body = evbuffer_new();
    evbuffer_add(body, &told, sizeof told);
    if (value)
        evbuffer_add(body, value->bytes, value->length);
    return body;
}

static void list_question(const void *item, VISIT visit, void *headers)
{
    const struct question *question = *(struct question *const *)item;
    if (visit == postorder || visit == leaf)
        evbuffer_add(headers, &question->header, sizeof question->header);
}

void lookup_each_awaited(void (*callback)(const struct value_header *header, void *context), void *context)
{
    struct evbuffer *headers = evbuffer_new();
    twalk_r(questions, list_question, headers);
    struct value_header header;
    while (evbuffer_remove(headers, &header, sizeof header) == sizeof header)
        callback(&header, context);
    evbuffer_free(headers);
}

void lookup_forget(void)
{
    keystore_clear(&known);
}
