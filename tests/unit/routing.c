/* Values whose home is the launcher. */
#include "launch/relay/routing.h"

#include <string.h>

#include "launch/lookup.h"
#include "launch/relay/below.h"
#include "support/unit.h"

static const struct value_header HEADER = {.home = HOME_AT_LAUNCHER, .key = "settled sum"};
static struct branch *no_branches[1];
static int questions_passed_up;

/* A branch that has not opened keeps its frames, of which the value is the last byte. NUL stands for none. */
static char answer_to(char proposal)
{
    struct branch asker = {.state = BRANCH_PLANNED};
    char question[sizeof HEADER + 1];
    memcpy(question, &HEADER, sizeof HEADER);
    question[sizeof HEADER] = proposal;
    routing_take(&asker, FRAME_GET, question, sizeof HEADER + (proposal != '\0'));
    assert_non_null(asker.early);
    char answer = (char)evbuffer_pullup(asker.early, -1)[evbuffer_get_length(asker.early) - 1];
    evbuffer_free(asker.early);
    return answer;
}

TEST(the_first_proposal_to_reach_the_launcher_holds_for_good)
{
    below = (struct below){.plan = &(struct plan){.depth = 0}, .all = no_branches};
    assert_int_equal(answer_to('\0'), '\0');
    assert_int_equal(answer_to('a'), 'a');
    assert_int_equal(answer_to('b'), 'a');
    lookup_forget();
    assert_int_equal(answer_to('c'), 'a');
    lookup_forget();
    assert_int_equal(answer_to('\0'), 'a');
    lookup_forget();
}

static void count_question(enum frame_kind kind, struct evbuffer *body)
{
    assert_int_equal(kind, FRAME_GET);
    assert_int_equal(evbuffer_get_length(body), sizeof HEADER + (questions_passed_up++ == 0));
}

TEST(a_relay_passes_up_one_proposal_and_after_a_loss_asks_without_it)
{
    static struct branch askers[2];
    char question[sizeof HEADER + 1] = "";
    memcpy(question, &HEADER, sizeof HEADER);
    below = (struct below){.plan = &(struct plan){.depth = 1}, .pass_up = count_question, .all = no_branches};
    for (int i = 0; i < 2; i++)
        routing_take(&askers[i], FRAME_GET, question, sizeof question);
    assert_int_equal(questions_passed_up, 1);
    routing_ask_again(NULL);
    assert_int_equal(questions_passed_up, 2);

    routing_take(NULL, FRAME_VALUE, question, sizeof question);
    for (int i = 0; i < 2; i++) {
        assert_non_null(askers[i].early);
        evbuffer_free(askers[i].early);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_proposal_to_reach_the_launcher_holds_for_good),
        cmocka_unit_test(a_relay_passes_up_one_proposal_and_after_a_loss_asks_without_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
