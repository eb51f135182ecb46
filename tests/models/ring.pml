/* ring.pml - the ring of records, src/transport/shm/ring.c.
 *
 * The reader gets exactly the records that were published, whole and in order, with no data race. That holds
 * though the data imitates the headers of the next lap, and wherever the writer is killed. A writer that lives
 * never waits for ever.
 *
 * Positions count cache lines, a line has two words, and a word has 8 bits, so stamps wrap after 32 lines.
 * Left out: MARK, the prefetches and ring_has_news(), which are hints, and waking, for which see bell.pml.
 *
 * Seeded bugs:
 *   -DNO_GUARD          publish() leaves a stale word that looks like the next header
 *   -DRELAXED_HEADER    the header is stored without release
 *   -DRELAXED_CONSUMED  `consumed` is stored without release
 *   -DLARGE_BATCHES     the reader gives room back only after a whole lap
 */

#ifndef LINES
#define LINES 8
#endif
#ifndef RECORDS
#define RECORDS 7
#endif

#define PARTS 4
#define LONGEST (LINES / PARTS)

#ifdef LARGE_BATCHES
#define BATCH LINES
#else
#define BATCH (LINES / PARTS)
#endif

#ifdef RELAXED_HEADER
#define HEADER_ORDER RELAXED
#else
#define HEADER_ORDER RELEASE
#endif

#ifdef RELAXED_CONSUMED
#define CONSUMED_ORDER RELAXED
#else
#define CONSUMED_ORDER RELEASE
#endif

#define CONSUMED (2 * LINES)
#define WORDS (CONSUMED + 1)
#define MOST_UNORDERED (3 * LINES)
#include "memory.pml"

/* A header is | stamp: 5 bits | SKIP | span - 1: 2 bits |. */
#define SKIP 4
#define ONE_STAMP 8
#define stamp_at(line) ((((line) + 1) * ONE_STAMP) & 255)

/* Of the end that a process holds. */
#define header (2 * (position % LINES))
#define before_wrap (LINES - position % LINES)
#define header_bits ((seen(header) - stamp_at(position)) & 255)
#define is_header (header_bits < ONE_STAMP)

/* A record's data: in each line, the header that the reader will expect there a lap later. */
#define data(offset) stamp_at(position + (offset) / 2 + LINES)

/* The checker's own notes. `unread` has the span of each record. */
chan unread = [LINES] of { byte };
bool is_killed, has_written_all;
hidden byte is_published, is_whole, is_all_read, has_found_room;

/* Only its stores tell one moment of a writer's death from another. */
inline store_or_die(at, value, order)
{
    if
    :: true -> store(at, value, order)
    :: true -> goto killed
    fi
}

inline publish(bits, lines)
{
    own_header = header;
    word = stamp_at(position) | bits;
    position = position + lines;
#ifndef NO_GUARD
    if
    :: is_header -> store_or_die(header, 255 - stamp_at(position), RELAXED)
    :: else
    fi;
#endif
    store_or_die(own_header, word, HEADER_ORDER)
}

#define free_lines (LINES - (position - seen(CONSUMED)) - 1)

inline make_room()
{
    skipped = (span > before_wrap -> before_wrap : 0);
    load_atomic(CONSUMED, ACQUIRE);
    do
    :: skipped + span > free_lines -> await_store(CONSUMED, ACQUIRE)
    :: else -> break
    od;
    if
    :: skipped > 0 -> publish(SKIP, skipped)
    :: else
    fi;
    room = (free_lines < before_wrap -> free_lines : before_wrap)
}

active proctype writer()
{
    byte position, room, count;
    byte span, skipped, offset, own_header, word;

    do
    :: atomic {
            count < RECORDS;
            select (span : 1 .. LONGEST);
            if
            :: span > room -> make_room()
            :: else
            fi;
            for (offset : 1 .. 2 * span - 1) {
                store_or_die(header + offset, data(offset), PLAIN)
            }
            publish(span - 1, span);
            room = room - span;
            unread ! span;
            count++;
            has_written_all = count == RECORDS;
            span = 0; skipped = 0; offset = 0; own_header = 0; word = 0
        }
    :: has_written_all -> goto done
    od;
killed:
    is_killed = true;
done:
    skip
}

inline pass(lines)
{
    untold_room = untold_room - lines;
    position = position + lines
}

inline read_record()
{
    is_published = len(unread) > 0;
    assert(is_published);
    unread ? span;
    for (offset : 1 .. 2 * span - 1) {
        load_plain(header + offset);
        is_whole = header_bits == span - 1 && seen(header + offset) == data(offset);
        assert(is_whole)
    }
}

inline ring_pop()
{
    pass(span);
    if
    :: untold_room <= 0 ->
        untold_room = BATCH;
        store(CONSUMED, position, CONSUMED_ORDER)
    :: else
    fi
}

active proctype reader()
{
    byte position, span, offset;
    short untold_room = BATCH;

end:
    do
    :: atomic {
            is_header || is_unordered(STORE, header); /* or a look would change nothing */
            load_atomic(header, ACQUIRE);
            if
            :: !is_header
            :: is_header && (header_bits & SKIP) -> pass(before_wrap)
            :: else -> read_record(); ring_pop()
            fi;
            span = 0; offset = 0
        }
    od
}

active proctype at_rest()
{
    atomic {
        timeout;
        is_all_read = len(unread) == 0;
        assert(is_all_read);
        has_found_room = has_written_all || is_killed;
        assert(has_found_room)
    }
}
