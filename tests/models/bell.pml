/* bell.pml - sleep and wake-up: src/base/bell.c, and progress_wait() and nap() in src/msg/progress.c.
 *
 * A sender has no fence between its packet and its look at the bell, so the packet can still be in its store
 * buffer when the rank takes its last look. That wake-up is missed, and only the nap's limit ends the sleep.
 * No wake-up is missed in any other way, and every thread gets its packets.
 *
 * Each of the rank's threads waits for the packets of one sender, and takes in everybody's. A limit runs out
 * only when nothing else can happen. Left out: the door, on which a rank with a network sleeps.
 *
 * Seeded bugs:
 *   -DNO_LIMIT        a nap has no time limit
 *   -DNO_LAST_LOOK    the rank does not look for work again after it has armed the bell
 *   -DBELL_IS_A_FLAG  ringing clears the bell, and does not count it up
 */

#ifndef THREADS
#define THREADS 2
#endif
#ifndef PACKETS
#define PACKETS 1 /* from the first sender; the others send one */
#endif

#ifdef BELL_IS_A_FLAG
#define counted_up(value) 0
#else
#define counted_up(value) (value + 1)
#endif

/* A thread, its sender and that one's store buffer share a number. */
#define me (_pid % THREADS)
#define quota (me == 0 -> PACKETS : 1)

/* How many of each sender's packets have got how far. */
byte stored[THREADS], announced[THREADS], in_memory[THREADS], taken[THREADS];

byte bell; /* odd while it is armed */
byte sleepers;
bool is_locked;
bool is_asleep[THREADS]; /* in the kernel */

hidden byte each, is_miss_due_to_buffer, has_woken;

inline futex_wake()
{
    d_step {
        for (each : 0 .. THREADS - 1) {
            is_asleep[each] = false
        }
        skip
    }
}

/* Only a compare-and-swap that succeeds is sure to wait for the stores before it. */
inline count_up(is_sender)
{
    found = bell;
    atomic {
        has_counted = found % 2 == 1 && bell == found;
        if
        :: has_counted ->
            bell = counted_up(found);
            in_memory[me] = (is_sender -> stored[me] : in_memory[me])
        :: else
        fi;
        found = 0
    }
}

inline board_ring(is_sender)
{
    count_up(is_sender);
    if
    :: has_counted -> futex_wake()
    :: else
    fi
}

active [THREADS] proctype sender()
{
    byte found;
    bool has_counted;

    do
    :: stored[me] < quota ->
        stored[me]++;
        if
        :: atomic { bell % 2 == 1 -> announced[me]++ }; board_ring(true)
        :: atomic { bell % 2 == 0 -> announced[me]++ }
        fi
    :: else -> break
    od
}

active [THREADS] proctype store_buffer()
{
end:
    do
    :: d_step { in_memory[me] < stored[me] -> in_memory[me]++ }
    od
}

inline lock()
{
    atomic { !is_locked -> is_locked = true }
}

#define holds (taken[me] == quota)

inline make_round()
{
    d_step {
        has_moved = false;
        for (each : 0 .. THREADS - 1) {
            has_moved = has_moved || taken[each] < in_memory[each];
            taken[each] = in_memory[each]
        }
        was_overtaken = announced[me] > in_memory[me]
    }
}

inline board_sleep()
{
    is_asleep[me] = bell == armed;
    if
    :: !is_asleep[me]
    :: atomic {
            timeout;
#ifdef NO_LIMIT
            has_woken = false;
            assert(has_woken);
#endif
            is_miss_due_to_buffer = was_overtaken;
            assert(is_miss_due_to_buffer);
            is_asleep[me] = false
        }
    fi
}

inline nap()
{
    atomic {
        bell = bell | 1;
        armed = bell;
        sleepers++
    }
#ifndef NO_LAST_LOOK
    make_round();
#endif
    if
    :: !has_moved && !holds ->
        is_locked = false;
        board_sleep();
        lock()
    :: else
    fi;
    atomic {
        armed = 0;
        sleepers--
    }
    if
    :: sleepers == 0 -> count_up(false)
    :: else
    fi
}

active [THREADS] proctype thread()
{
    byte armed, found;
    bool has_moved, has_counted;
    bool was_overtaken; /* at the last look, the sender had read the bell and still had the packet */

    lock();
    do
    :: holds -> break
    :: else ->
        make_round();
        if
        :: !has_moved -> nap()
        :: else -> is_locked = false; lock()
        fi
    od;
    if
    :: sleepers > 0 -> board_ring(false)
    :: else
    fi;
    is_locked = false
}
