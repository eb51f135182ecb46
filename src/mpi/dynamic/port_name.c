#include "mpi/dynamic/port_name.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

enum { HOST_LETTERS = 32, ADDRESSES_BYTES = 120, SHOWN_LETTERS = 40 };
enum field { SCHEME, HOST, PLACE, ADDRESSES, TCP_PORT, SECRET, FIELDS };

/* The host's name is only for messages. */
static void write_host(const char *host, char text[HOST_LETTERS + 1])
{
    snprintf(text, HOST_LETTERS + 1, "%.*s", HOST_LETTERS, host);
    for (char *at = text; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '.' ? (char)tolower((unsigned char)*at) : '-';
}

/* As many as fit. */
static void write_addresses(const struct site *site, char text[ADDRESSES_BYTES])
{
    for (int i = 0; i < site->address_count; i++) {
        const union ip_address *address = &site->addresses[i];
        int family = address->any.sa_family;
        char one[INET6_ADDRSTRLEN] = "";
        inet_ntop(family, family == AF_INET ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr,
                  one, sizeof one);
        size_t used = strlen(text);
        if (used + 1 + strlen(one) < ADDRESSES_BYTES)
            snprintf(text + used, ADDRESSES_BYTES - used, "%s%s", used > 0 ? "," : "", one);
    }
}

struct check {
    char digits[9];
};

static struct check check_of(const char *text)
{
    struct check check;
    snprintf(check.digits, sizeof check.digits, "%08" PRIx32, (uint32_t)hash_of_text(text));
    return check;
}

void port_name_write(const struct port_address *address, char name[PORT_NAME_BYTES])
{
    char host[HOST_LETTERS + 1];
    char addresses[ADDRESSES_BYTES] = "";
    write_host(address->site.host, host);
    write_addresses(&address->site, addresses);
    const struct gate_pass *pass = &address->pass;
    int length = snprintf(name, PORT_NAME_BYTES, PORT_NAME_SCHEME "/%s/%" PRIx64 "/%s/%d/%.*s%.*s", host,
                          address->site.place, addresses, pass->port, GATE_PASSWORD_DIGITS, pass->password,
                          GATE_COUNTERSIGN_DIGITS, pass->countersign);
    snprintf(name + length, PORT_NAME_BYTES - length, "/%s", check_of(name).digits);
}

static bool read_addresses(char *text, struct site *site)
{
    char *rest = NULL;
    for (const char *one = strtok_r(text, ",", &rest); one; one = strtok_r(NULL, ",", &rest)) {
        if (site->address_count == SITE_ADDRESS_LIMIT)
            return false;
        union ip_address *address = &site->addresses[site->address_count++];
        int family = strchr(one, ':') ? AF_INET6 : AF_INET;
        address->any.sa_family = family;
        if (inet_pton(family, one,
                      family == AF_INET ? (void *)&address->v4.sin_addr : &address->v6.sin6_addr) != 1)
            return false;
    }
    return true;
}

static bool read_fields(char *text, struct port_address *address)
{
    char *check = strrchr(text, '/');
    *check++ = '\0';
    if (strcmp(check, check_of(text).digits) != 0)
        return false;
    char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strsep(&text, "/");
    struct gate_pass *pass = &address->pass;
    if (!fields[SECRET] || strlen(fields[SECRET]) != sizeof pass->password + sizeof pass->countersign)
        return false;
    write_host(fields[HOST], address->site.host);
    address->site.place = strtoull(fields[PLACE], NULL, 16);
    pass->port = (uint16_t)strtoul(fields[TCP_PORT], NULL, 10);
    memcpy(pass->password, fields[SECRET], sizeof pass->password);
    memcpy(pass->countersign, fields[SECRET] + sizeof pass->password, sizeof pass->countersign);
    return read_addresses(fields[ADDRESSES], &address->site);
}

static void tidy(const char *name, char text[PORT_NAME_BYTES])
{
    while (isspace((unsigned char)*name))
        name++;
    size_t length = strnlen(name, PORT_NAME_BYTES - 1);
    while (length > 0 && isspace((unsigned char)name[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        text[i] = (char)tolower((unsigned char)name[i]);
    text[length] = '\0';
}

struct error *port_name_read(const char *name, struct port_address *address)
{
    if (!name)
        return error_new(MPI_ERR_PORT, "the port's name is a null pointer");
    char text[PORT_NAME_BYTES];
    tidy(name, text);
    *address = (struct port_address){0};
    bool has_scheme = strncmp(text, PORT_NAME_SCHEME "/", strlen(PORT_NAME_SCHEME "/")) == 0;
    if (has_scheme && read_fields(text, address))
        return NULL;
    text_make_printable(text);
    struct error *error =
        has_scheme
            ? error_new(MPI_ERR_PORT, "the port's name has been changed or cut short")
            : error_new(MPI_ERR_PORT, "\"%.*s\" is not the name of a port of Keel's, which begins with %s/",
                        SHOWN_LETTERS, text, PORT_NAME_SCHEME);
    return error_cure(error, "pass the whole name as MPI_Open_port gave it, in a job that also runs on Keel");
}
