/* Makes standard output line-buffered just before main(), also in programs that never load an MPI library.
 * A pseudo-terminal would do that too, but would bring colours and pagers with it, and there are few of them.
 */
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "audit/audit.h"
#include "audit/bare.h"

/* The start of a DT_GNU_HASH table. Buckets follow the filter, and a chain of hashes follows the buckets. */
struct hash_table {
    uint32_t bucket_count, first_hashed, filter_words, filter_shift;
    ElfW(Addr) filter[];
};

static const struct link_map *program_libc;

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    return hash;
}

static void *find_symbol(const struct link_map *library, const char *name)
{
    const struct hash_table *table = dynamic_table(library, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    if (!table || !symbols || !names)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chain = buckets + table->bucket_count;
    for (uint32_t i = buckets[gnu_hash(name) % table->bucket_count]; i >= table->first_hashed; i++) {
        if (is_equal(names + symbols[i].st_name, name))
            return (void *)(library->l_addr + symbols[i].st_value);
        if (chain[i - table->first_hashed] & 1) /* the last of its bucket */
            break;
    }
    return NULL;
}

LOADER_HOOK unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    if (lmid == LM_ID_BASE && is_equal(file_name(map->l_name), "libc.so.6"))
        program_libc = map;
    return 0; /* no call between libraries is to be audited */
}

LOADER_HOOK void la_preinit(uintptr_t *cookie)
{
    if (!program_libc)
        return;
    int (*their_fstat)(int, struct stat *) = find_symbol(program_libc, "fstat");
    void (*their_setlinebuf)(FILE *) = find_symbol(program_libc, "setlinebuf");
    FILE *their_stdout = find_symbol(program_libc, "_IO_2_1_stdout_");
    struct stat output;
    if (their_fstat && their_setlinebuf && their_stdout && their_fstat(STDOUT_FILENO, &output) == 0 &&
        S_ISFIFO(output.st_mode) && (output.st_mode & AUDIT_PIPE_MARK))
        their_setlinebuf(their_stdout);
}
