#include "boot/pmi/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/host_lookup.h"
#include "base/numbers.h"
#include "boot/ancestors.h"
#include "boot/service.h"

static int connection = -1;
static char request[WIRE_REQUEST_BYTES]; /* the one that awaits its reply, for error messages */

/* With each space made a terminator. Slurm's mapping of uneven nodes can take 256 KiB. */
static char line[512 * KIB];
static size_t line_bytes; /* 0 unless it is whole, and so terminated */

int wire_inherited_socket(void)
{
    int fd = service_variable("PMI_FD", -1);
    int type = 0;
    socklen_t length = sizeof type;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &length) != 0 || type != SOCK_STREAM)
        return -1;
    return getenv("PMI_PORT") && ancestor_that_set("PMI_PORT") < ancestor_behind(fd, "PMI_FD") ? -1 : fd;
}

static struct error *connect_to_any(const struct addrinfo *addresses, const char *port)
{
    int refusal = 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, address->ai_addr, address->ai_addrlen)) == 0) {
            connection = fd;
            return NULL;
        }
        refusal = errno;
        if (fd >= 0)
            close(fd);
    }
    struct error *error =
        error_os(MPI_ERR_OTHER, refusal, "cannot reach the launcher at PMI_PORT=%.80s", port);
    return error_cure(error_cause(error, "pmi-bootstrap-failed"), "if its job is over, unset PMI_PORT");
}

static struct error *connect_to_port(const char *port)
{
    const char *colon = strrchr(port, ':');
    if (!colon)
        return service_failure("PMI_PORT is '%.80s', which is not HOST:PORT", port);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - port), port);
    struct addrinfo *addresses = NULL;
    struct error *error = host_lookup(MPI_ERR_OTHER, host, colon + 1, &addresses);
    if (error)
        return error_within(error, "PMI_PORT=%.80s", port);
    error = connect_to_any(addresses, port);
    freeaddrinfo(addresses);
    return error;
}

struct error *wire_open(void)
{
    connection = wire_inherited_socket();
    if (connection < 0)
        return connect_to_port(getenv("PMI_PORT") ?: "");
    fcntl(connection, F_SETFD, FD_CLOEXEC);
    return NULL;
}

void wire_close(void)
{
    close(connection);
    connection = -1;
}

static struct error *hang_up(void)
{
    return error_cure(
        service_failure("the launcher hung up at the PMI request '%.60s'", request),
        "look for a rank that failed earlier; a rank can run only one MPI program in each launch");
}

static struct error *send_line(const char *format, va_list arguments)
{
    char text[WIRE_REQUEST_BYTES];
    int bytes = vsnprintf(text, sizeof text, format, arguments);
    if (bytes >= (int)sizeof text)
        return service_failure("the PMI request '%.60s' is longer than %zu bytes", text, sizeof text);
    memcpy(request, text, bytes + 1);
    text[bytes++] = '\n';
    return TEMP_FAILURE_RETRY(send(connection, text, bytes, MSG_NOSIGNAL)) == bytes ? NULL : hang_up();
}

struct error *wire_send(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = send_line(format, arguments);
    va_end(arguments);
    return error;
}

/* Looking before taking leaves a following line in the socket. */
static struct error *read_line(void)
{
    line_bytes = 0;
    for (size_t taken = 0; taken < sizeof line;) {
        char *start = line + taken;
        ssize_t bytes = TEMP_FAILURE_RETRY(recv(connection, start, sizeof line - taken, MSG_PEEK));
        char *end = bytes > 0 ? memchr(start, '\n', bytes) : NULL;
        if (end)
            bytes = end + 1 - start;
        if (bytes <= 0 || TEMP_FAILURE_RETRY(recv(connection, start, bytes, MSG_WAITALL)) != bytes)
            return hang_up();
        taken += bytes;
        if (end) {
            *end = '\0';
            line_bytes = taken;
            return NULL;
        }
    }
    return service_failure("the launcher's reply to '%.60s' is longer than %zu bytes", request, sizeof line);
}

struct error *wire_receive(const char *command)
{
    struct error *error = read_line();
    if (error)
        return error;
    char whole[160];
    snprintf(whole, sizeof whole, "%.*s", (int)sizeof whole - 1, line);
    for (char *space = strchr(line, ' '); space; space = strchr(space + 1, ' '))
        *space = '\0';
    const char *received = wire_text("cmd");
    if (received && strcmp(received, command) == 0 && wire_number("rc", 0) == 0)
        return NULL;
    return service_failure("the launcher answered the PMI request '%.100s' with '%s'", request, whole);
}

struct error *wire_ask(const char *reply, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = send_line(format, arguments);
    va_end(arguments);
    return error ? error : wire_receive(reply);
}

const char *wire_text(const char *key)
{
    size_t length = strlen(key);
    for (const char *field = line; field < line + line_bytes; field += strlen(field) + 1) {
        if (strncmp(field, key, length) == 0 && field[length] == '=')
            return field + length + 1;
    }
    return NULL;
}

int wire_number(const char *key, int otherwise)
{
    const char *text = wire_text(key);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}
