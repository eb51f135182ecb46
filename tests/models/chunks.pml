/* chunks.pml - the chunks that two ranks lend and swap, src/transport/shm/chunks.c.
 *
 * No chunk is written while it may still be read, none is in two places, and a rank gets all its places back,
 * also from a reader that is killed.
 *
 * A chunk is one word. A ring is a queue of loans and a count, stored with release. Any free place may be
 * chosen, and returns may be collected at any time, which covers what the C does to keep chunks warm.
 *
 * Seeded bugs:
 *   -DRELAXED_RETURN  a chunk is given back without release
 *   -DHASTY_FORGET    chunks_forget() does not look at what the dead reader had given back
 */

#define PLACES 2
#ifndef PACKETS
#define PACKETS 3 /* from both ranks together */
#endif

#ifdef RELAXED_RETURN
#define RETURN_ORDER RELAXED
#else
#define RETURN_ORDER RELEASE
#endif

/* The first words are the chunks. */
#define returned(rank, place) ((2 + rank) * PLACES + place)
#define ring_count(rank) (4 * PLACES + rank)
#define WORDS (4 * PLACES + 2)
#define MOST_UNORDERED (8 * PLACES)
#include "memory.pml"

#define NOBODY 2

chan loans_to[2] = [PLACES] of { byte, byte }; /* the chunk and its place */
byte packets_sent;
byte mortal = NOBODY;
bool is_killed;
hidden byte is_in_one_place, is_all_back;

#define has_free_place (!is_lent[0] || !is_lent[1])

inline choose_free_place()
{
    if
    :: !is_lent[0] -> place = 0
    :: !is_lent[1] -> place = 1
    fi
}

inline await_more_than(number, where)
{
    if
    :: seen(where) > number
    :: seen(where) <= number && is_unordered(STORE, where) -> await_store(where, ACQUIRE)
    fi
}

inline collect(lent_place)
{
    await_more_than(0, returned(me, lent_place));
    chunk_in[lent_place] = seen(returned(me, lent_place)) - 1;
    store(returned(me, lent_place), 0, RELAXED);
    is_lent[lent_place] = false
}

inline lend()
{
    choose_free_place();
    store(chunk_in[place], me + 1, PLAIN);
    loans_to[other] ! chunk_in[place], place;
    store(ring_count(other), seen(ring_count(other)) + 1, RELEASE);
    is_lent[place] = true
}

inline read_and_give_back()
{
    await_more_than(packets_read, ring_count(me));
    packets_read++;
    loans_to[me] ? chunk, lenders_place;
    load_plain(chunk);
    if
    :: has_free_place ->
        choose_free_place();
        given = chunk_in[place];
        chunk_in[place] = chunk
    :: true -> given = chunk
    fi;
    store(returned(other, lenders_place), given + 1, RETURN_ORDER)
}

inline chunks_forget()
{
    order_everything();
    for (place : 0 .. PLACES - 1) {
#ifndef HASTY_FORGET
        if
        :: is_lent[place] && seen(returned(me, place)) > 0 -> chunk_in[place] = seen(returned(me, place)) - 1
        :: else
        fi;
#endif
        is_lent[place] = false
    }
}

inline end_step()
{
    is_in_one_place = is_lent[0] || is_lent[1] || chunk_in[0] != chunk_in[1];
    assert(is_in_one_place);
    place = 0; lenders_place = 0; chunk = 0; given = 0
}

/* A step shows only through its last store, so a death within it is like one before it. */
active [2] proctype rank()
{
    byte chunk_in[PLACES];
    bool is_lent[PLACES];
    byte packets_read;
    byte place, lenders_place, chunk, given;

    atomic {
        chunk_in[0] = me * PLACES;
        chunk_in[1] = me * PLACES + 1;
        if
        :: me == 1 -> mortal = me
        :: true
        fi
    }
    do
    :: atomic { packets_sent < PACKETS && has_free_place -> packets_sent++; lend(); end_step() }
    :: atomic { read_and_give_back(); end_step() }
    :: atomic { collect(0); end_step() }
    :: atomic { collect(1); end_step() }
    :: atomic { me == mortal -> is_killed = true; break }
    :: atomic { is_killed -> chunks_forget(); end_step(); break }
    :: atomic {
            timeout;
            is_all_back = !is_lent[0] && !is_lent[1];
            assert(is_all_back);
            break
        }
    od
}
