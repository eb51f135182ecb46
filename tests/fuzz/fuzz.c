#include "fuzz/fuzz.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>

#include "base/memory.h"

struct input fuzz_seeds[FUZZ_MOST_SEEDS];
int fuzz_seed_count;

void fuzz_fail(const char *what, const char *file, int line)
{
    dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, what);
    abort();
}

static struct input copy_of(const void *bytes, size_t length)
{
    struct input copy = {memory_zeroed(length + 1, 1), length};
    if (length > 0)
        memcpy(copy.bytes, bytes, length);
    return copy;
}

static struct error *parse_copy(const void *bytes, size_t length)
{
    struct input copy = copy_of(bytes, length);
    struct error *error = fuzz_one(copy);
    free(copy.bytes);
    REQUIRE(!error || error->message[0] != '\0');
    return error;
}

bool fuzz_try(const void *bytes, size_t length)
{
    struct error *error = parse_copy(bytes, length);
    bool is_accepted = !error;
    error_free(error);
    return is_accepted;
}

void fuzz_case(const void *bytes, size_t length, const char *refusal)
{
    static int number;
    number++;
    struct error *error = parse_copy(bytes, length);
    if (refusal ? !error || !strstr(error->message, refusal) : error != NULL) {
        dprintf(STDERR_FILENO, "case %d: expected '%s', and got '%s'\n", number, refusal ?: "no refusal",
                error ? error->message : "no refusal");
        abort();
    }
    error_free(error);
    REQUIRE(fuzz_seed_count < FUZZ_MOST_SEEDS);
    if (length <= FUZZ_LONGEST_SEED)
        fuzz_seeds[fuzz_seed_count++] = copy_of(bytes, length);
}

void fuzz_text_case(const char *text, const char *refusal)
{
    fuzz_case(text, strlen(text), refusal);
}

void fuzz_flood_case(const char *head, const char *unit, size_t times, const char *tail, const char *refusal)
{
    size_t unit_length = strlen(unit);
    char *text = memory_alloc(strlen(head) + times * unit_length + strlen(tail) + 1);
    char *end = stpcpy(text, head);
    for (size_t i = 0; i < times; i++)
        end = mempcpy(end, unit, unit_length);
    end = stpcpy(end, tail);
    fuzz_case(text, end - text, refusal);
    free(text);
}

char fuzz_take_choice(struct input *input)
{
    if (input->length == 0)
        return 0;
    input->length--;
    return *input->bytes++;
}

const char *fuzz_file(const void *bytes, size_t length)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    REQUIRE(pwrite(fd, bytes, length, 0) == (ssize_t)length && ftruncate(fd, (off_t)length) == 0);
    return path;
}

int fuzz_socket(struct input input, int *other_end)
{
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    REQUIRE(write(ends[1], input.bytes, input.length) == (ssize_t)input.length);
    shutdown(ends[1], SHUT_WR);
    *other_end = ends[1];
    return ends[0];
}

static bool is_control(wchar_t character)
{
    return (character < ' ' && character != '\n') || (character >= 0x7f && character <= 0x9f);
}

bool fuzz_is_harmless(const char *text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    REQUIRE(utf8);
    locale_t before = uselocale(utf8);
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length > left || is_control(character))
            break;
        text += length;
        left -= length;
    }
    uselocale(before);
    return *text == '\0';
}
