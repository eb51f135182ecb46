/* credit.pml - a receiver's budget and its senders' credit: src/base/ledger.c and src/msg/credit.c.
 *
 * After every step, the receiver holds no more than its budget, and all credit is accounted for. Once traffic
 * has stopped, each sender has over three quarters of its share, a budget that has shrunk is not overdrawn,
 * and one that keeps asking gets a loan, however much the others had borrowed.
 *
 * Costs are scaled down. A sender's packets and its refunds may overtake each other, and the program receives
 * its messages at any time and in any order. Left out: guests, deaths, and a network's early returns.
 *
 * Seeded bugs:
 *   -DBLIND_FETCH    a parked message is fetched though the pool cannot pay for it
 *   -DREFUND_KEPT    a sender refunds credit and also keeps it
 *   -DTAKEN_TWICE    a whole refund goes to the pool, though some of the loan has been withheld meanwhile
 *   -DRECALLED_ONCE  a loan that was spent when it was recalled is never recalled again
 */

#ifndef SENDERS
#define SENDERS 2
#endif
#ifndef MESSAGES
#define MESSAGES 4 /* from all senders together */
#endif
#ifndef GROWTHS
#define GROWTHS 0 /* how often the budget may double */
#endif

#define SMALL 1
#define LARGE 4
#define SHARE 3
#define NORMAL_BUDGET (10 + SENDERS * SHARE)
#define SMALLEST_LOAN 2
#define REPAYMENTS 4
#define RESERVE_PART 8

/* Both sides have a process for every sender. */
#define peer (_pid % SENDERS)

#define smaller(a, b) ((a) < (b) -> (a) : (b))
#define larger(a, b) ((a) > (b) -> (a) : (b))

mtype = { EAGER, STARVED, CREDIT, RECALL };

#define MOST_WORDS 8
chan packets[SENDERS] = [MESSAGES] of { mtype, byte };
chan refunds[SENDERS] = [MESSAGES] of { byte };
chan words[SENDERS] = [MOST_WORDS] of { mtype, byte };

/* The senders' side. */
byte credit[SENDERS] = SHARE;
byte messages_sent;

/* The receiver's. */
short budget = NORMAL_BUDGET, pool = NORMAL_BUDGET - SENDERS * SHARE;
byte allowance[SENDERS] = SHARE, owed[SENDERS];
chan borrowers = [SENDERS] of { byte };
byte growths;

/* Messages that wait for their receive, counted by cost. */
typedef Messages { byte costing[LARGE + 1] }
Messages held[SENDERS], parked, fetched;
#define cost_of(messages) (messages.costing[SMALL] * SMALL + messages.costing[LARGE] * LARGE)

/* The checker's own notes. */
byte on_the_way[SENDERS]; /* in packets, refunds and words */
hidden int each, amount, asked, loan, change, most, oldest, all_held, all_allowed;
hidden byte word, is_short;
hidden byte is_conserved, is_within_budget, are_words_few, has_its_share, is_served;

inline audit()
{
    all_held = cost_of(fetched);
    all_allowed = cost_of(fetched);
    for (each : 0 .. SENDERS - 1) {
        is_conserved = credit[each] + on_the_way[each] + cost_of(held[each]) + owed[each] == allowance[each];
        assert(is_conserved);
        all_held = all_held + cost_of(held[each]);
        all_allowed = all_allowed + allowance[each]
    }
    is_conserved = pool + all_allowed == budget;
    assert(is_conserved);
    /* Credit that was lent from a grown budget may be spent before its recall arrives. */
    is_within_budget = (growths == 0 -> pool >= 0 && all_held <= budget : all_held <= 2 * NORMAL_BUDGET);
    assert(is_within_budget)
}

/* ledger.c */

inline tell(to, what, how_much)
{
    are_words_few = len(words[to]) < MOST_WORDS;
    assert(are_words_few);
    words[to] ! what, how_much;
    on_the_way[to] = on_the_way[to] + how_much
}

inline list_as_borrower()
{
    if
    :: allowance[peer] > SHARE && !(borrowers ?? [eval(peer)]) -> borrowers ! peer
    :: else
    fi
}

inline give_credit()
{
    amount = owed[peer] + change;
    allowance[peer] = allowance[peer] + change;
    pool = pool - change;
    owed[peer] = 0;
    if
    :: amount > 0 -> tell(peer, CREDIT, amount)
    :: else
    fi
}

inline ledger_repay(cost)
{
    owed[peer] = owed[peer] + cost;
    if
    :: owed[peer] * REPAYMENTS >= allowance[peer] ->
        most = smaller(owed[peer], larger(budget / RESERVE_PART - pool, 0));
        change = -smaller(larger(allowance[peer] - SHARE, 0), most);
        give_credit();
#ifndef RECALLED_ONCE
        list_as_borrower()
#endif
    :: else
    fi
}

inline recall_oldest_loan()
{
    borrowers ? oldest;
    tell(oldest, RECALL, 0)
}

inline ledger_lend(cost)
{
    is_short = pool / 2 < cost;
    most = (is_short -> 0 : pool / 2);
    change = smaller(larger(allowance[peer], larger(2 * cost, SMALLEST_LOAN)), most);
    give_credit();
    if
    :: borrowers ?? [eval(peer)] -> borrowers ?? eval(peer)
    :: else
    fi;
    if
    :: is_short && len(borrowers) > 0 -> recall_oldest_loan()
    :: else
    fi;
    list_as_borrower()
}

inline take_refund()
{
    refunds[peer] ? amount;
    on_the_way[peer] = on_the_way[peer] - amount;
#ifdef TAKEN_TWICE
    loan = amount;
#else
    loan = smaller(allowance[peer] - SHARE, amount);
#endif
    allowance[peer] = allowance[peer] - loan;
    pool = pool + loan;
    ledger_repay(amount - loan)
}

inline hear_word()
{
    words[peer] ? word, amount;
    if
    :: word == CREDIT ->
        on_the_way[peer] = on_the_way[peer] - amount;
        credit[peer] = credit[peer] + amount
    :: word == RECALL && credit[peer] > SHARE ->
        refunds[peer] ! credit[peer] - SHARE;
        on_the_way[peer] = on_the_way[peer] + credit[peer] - SHARE;
#ifndef REFUND_KEPT
        credit[peer] = SHARE
#endif
    :: else
    fi
}

inline ledger_resize(new_budget)
{
    pool = pool + new_budget - budget;
    do
    :: new_budget < budget && len(borrowers) > 0 -> recall_oldest_loan()
    :: else -> break
    od;
    budget = new_budget
}

/* credit.c, and its callers in outflow.c and arrival.c */

inline send(cost)
{
    if
    :: cost <= credit[peer] ->
        credit[peer] = credit[peer] - cost;
        on_the_way[peer] = on_the_way[peer] + cost;
        packets[peer] ! EAGER, cost
    :: else -> packets[peer] ! STARVED, cost
    fi
}

inline take_packet()
{
    packets[peer] ? word, amount;
    if
    :: word == EAGER ->
        on_the_way[peer] = on_the_way[peer] - amount;
        held[peer].costing[amount]++
    :: word == STARVED ->
        parked.costing[amount]++;
        asked = amount;
        ledger_lend(asked)
    fi
}

inline let_go(messages, cost)
{
    messages.costing[cost]--;
    all_held = cost_of(fetched);
    for (each : 0 .. SENDERS - 1) {
        all_held = all_held + cost_of(held[each])
    }
    if
    :: budget > NORMAL_BUDGET && all_held < NORMAL_BUDGET / 2 -> ledger_resize(NORMAL_BUDGET)
    :: else
    fi
}

#ifdef BLIND_FETCH
#define credit_can_take(cost) true
#else
#define credit_can_take(cost) (cost <= pool)
#endif

/* What may become of a parked message. */
inline serve_parked(cost)
{
    if
    :: d_step { parked.costing[cost] > 0 -> parked.costing[cost]-- }
    :: d_step {
            parked.costing[cost] > 0 && credit_can_take(cost);
            parked.costing[cost]--;
            fetched.costing[cost]++;
            pool = pool - cost;
            audit()
        }
    :: d_step {
            parked.costing[cost] > 0 && !credit_can_take(cost) && growths < GROWTHS;
            growths++;
            ledger_resize(2 * NORMAL_BUDGET);
            audit()
        }
    :: d_step { fetched.costing[cost] > 0 -> pool = pool + cost; let_go(fetched, cost); audit() }
    fi
}

active [SENDERS] proctype sender()
{
end:
    do
    :: d_step { messages_sent < MESSAGES -> messages_sent++; send(SMALL); audit() }
    :: d_step { messages_sent < MESSAGES -> messages_sent++; send(LARGE); audit() }
    :: d_step { hear_word(); audit() }
    od
}

active [SENDERS] proctype receiver()
{
end:
    do
    :: d_step { take_packet(); audit() }
    :: d_step { take_refund(); audit() }
    :: d_step { held[peer].costing[SMALL] > 0 -> let_go(held[peer], SMALL); ledger_repay(SMALL); audit() }
    :: d_step { held[peer].costing[LARGE] > 0 -> let_go(held[peer], LARGE); ledger_repay(LARGE); audit() }
    od
}

active proctype parking()
{
end:
    do
    :: serve_parked(SMALL)
    :: serve_parked(LARGE)
    od
}

/* The senders are alike, so the first stands for any. Each refusal recalls another's loan, and a budget
 * that shrinks recalls its own. */
active proctype at_rest()
{
    byte requests;

    do
    :: atomic {
            timeout;
            for (each : 0 .. SENDERS - 1) {
                has_its_share = credit[each] * REPAYMENTS > SHARE * (REPAYMENTS - 1);
                assert(has_its_share)
            }
            is_within_budget = pool >= 0;
            assert(is_within_budget);
            if
            :: credit[0] >= LARGE -> break
            :: else ->
                is_served = requests < SENDERS + growths;
                assert(is_served);
                requests++;
                packets[0] ! STARVED, LARGE
            fi
        }
    od
}
