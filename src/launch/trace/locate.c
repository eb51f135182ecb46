#include "launch/trace/locate.h"

#include <stdlib.h>

#include "base/memory.h"
#include "launch/trace/errand.h"
#include "launch/trace/tasks.h"

struct inquiry {
    struct whereabouts *questions;
    void (*on_done)(void *context);
    void *context;
};

static void take_answers(struct evbuffer *output, void *context)
{
    struct inquiry *inquiry = context;
    struct located answer;
    while (evbuffer_remove(output, &answer, sizeof answer) == sizeof answer) {
        inquiry->questions[answer.question].is_known = true;
        inquiry->questions[answer.question].place = answer.place;
    }
    inquiry->on_done(inquiry->context);
    free(inquiry);
}

void locate_all(struct whereabouts *questions, int count, int64_t nanoseconds, void (*on_done)(void *context),
                void *context)
{
    for (int i = 0; i < count; i++)
        questions[i].is_known = false;
    struct inquiry *inquiry = memory_alloc(sizeof *inquiry);
    *inquiry = (struct inquiry){questions, on_done, context};
    errand_start(&(struct errand){.task = TASK_LOCATE,
                                  .input = questions,
                                  .input_bytes = count * sizeof *questions,
                                  .line = -1,
                                  .nanoseconds = nanoseconds,
                                  .on_done = take_answers,
                                  .context = inquiry});
}
