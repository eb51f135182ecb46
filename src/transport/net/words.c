#include "transport/net/words.h"

#include "base/numbers.h"
#include "boot/boot.h"
#include "transport/net/slots.h"

static struct list talkative = {&talkative, &talkative};

void words_say(struct net_link *link, int kind, int64_t amount)
{
    link->words[kind] = amount;
    if (list_is_empty(&link->talkative))
        list_append(&talkative, &link->talkative);
}

void words_tell_ledger(struct account *window, enum ledger_word word, int64_t amount)
{
    struct net_link *link = CONTAINER_OF(window, struct net_link, window);
    words_say(link, word, larger(link->words[word], 0) + amount);
}

static bool send_all_of(struct net_link *link)
{
    for (int kind = 0; kind < WORD_KINDS; kind++) {
        if (link->words[kind] < 0)
            continue;
        struct slot *slot = slots_find(link, sizeof(struct frame));
        if (!slot)
            return false;
        *(struct frame *)slot->start = (struct frame){link->key, job.rank, kind, .amount = link->words[kind]};
        if (!slots_send(slot, link, sizeof(struct frame)))
            return false;
        link->words[kind] = -1;
        link->tally.sent += kind <= LEDGER_REFUND;
    }
    return true;
}

void words_send(void)
{
    for (struct list *at = talkative.next, *next = NULL; at != &talkative; at = next) {
        next = at->next;
        if (send_all_of(CONTAINER_OF(at, struct net_link, talkative)))
            list_remove(at);
    }
}

bool words_are_waiting(void)
{
    return !list_is_empty(&talkative);
}
