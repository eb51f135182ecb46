/* memory.pml - memory that two processes share, with only the order that C11 promises.
 *
 * Each process has its own view of every word. Its accesses are unordered for the other until that one has
 * acquired a later release. Till then an atomic load may or may not see a store, whatever it saw of other
 * words, and a plain access that meets an unordered one is a data race.
 *
 * Since a store may be seen as late as one likes, a model loses no behaviour by running everything from one
 * atomic load to the next as a single step.
 *
 * The model defines WORDS and MOST_UNORDERED, and declares the two processes first.
 */

#define me _pid
#define other (1 - _pid)

mtype = { LOAD, STORE, PLAIN, RELAXED, ACQUIRE, RELEASE };

typedef View { byte word[WORDS] }
View view[2];

/* Oldest first: LOAD or STORE, the word, the value stored, and the order. */
chan unordered[2] = [MOST_UNORDERED] of { mtype, byte, byte, mtype };

hidden byte its_kind, its_word, its_value, its_order;
hidden byte is_race_free, is_within_bounds;

#define seen(at) view[me].word[at]
#define is_unordered(kind, at) (unordered[other] ?? [kind, eval(at), _, _])

inline leave_unordered(kind, at, value, order)
{
    is_within_bounds = len(unordered[me]) < MOST_UNORDERED;
    assert(is_within_bounds);
    unordered[me] ! kind, at, value, order
}

inline store(at, value, order)
{
    d_step {
        is_race_free = !is_unordered(LOAD, at) && !is_unordered(STORE, at);
        assert(is_race_free);
        seen(at) = value;
        leave_unordered(STORE, at, seen(at), order)
    }
}

/* After any kind of load, the value is seen(at). */
inline load_plain(at)
{
    d_step {
        is_race_free = !is_unordered(STORE, at);
        assert(is_race_free);
        leave_unordered(LOAD, at, 0, PLAIN)
    }
}

inline order_oldest_access()
{
    unordered[other] ? its_kind, its_word, its_value, its_order;
    if
    :: its_kind == STORE -> seen(its_word) = its_value
    :: else
    fi
}

/* Loads the word until the other's next store to it shows. */
inline await_store(at, order)
{
    d_step {
        is_unordered(STORE, at);
        unordered[other] ?? <STORE, eval(at), its_value, its_order>;
        if
        :: order == ACQUIRE && its_order == RELEASE ->
            do
            :: order_oldest_access();
                if
                :: its_kind == STORE && its_word == at -> break
                :: else
                fi
            od
        :: else -> unordered[other] ?? STORE, eval(at), seen(at), its_order
        fi;
        skip
    }
}

inline load_atomic(at, order)
{
    do
    :: await_store(at, order)
    :: true -> break
    od;
    skip
}

/* What the news of the other's death does, having passed through the kernel. */
inline order_everything()
{
    d_step {
        do
        :: len(unordered[other]) > 0 -> order_oldest_access()
        :: else -> break
        od;
        skip
    }
}
