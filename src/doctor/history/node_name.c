#include "doctor/history/node_name.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool consists_of(const char *text, const char *allowed)
{
    return text[strspn(text, allowed)] == '\0';
}

bool node_name_is_valid(const char *name)
{
    struct in6_addr address;
    if (inet_pton(AF_INET6, name, &address) == 1)
        return true;
    return isalnum((unsigned char)name[0]) && strlen(name) < sizeof(struct node_name) &&
           consists_of(name, LETTERS DIGITS "-_.");
}

struct node_name node_name_short(const char *name)
{
    struct node_name shortened;
    struct in6_addr address;
    if (inet_pton(AF_INET6, name, &address) == 1) {
        inet_ntop(AF_INET6, &address, shortened.text, sizeof shortened.text);
        return shortened;
    }
    size_t length = consists_of(name, DIGITS ".") ? strlen(name) : strcspn(name, ".");
    snprintf(shortened.text, sizeof shortened.text, "%.*s", (int)length, name);
    return shortened;
}

struct node_name node_name_key(const char *name)
{
    struct node_name key = node_name_short(name);
    for (char *letter = key.text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return key;
}

bool node_name_is_address(const char *name)
{
    return strpbrk(node_name_short(name).text, ".:") != NULL;
}

bool node_name_is_loopback(const char *name)
{
    struct node_name key = node_name_key(name);
    return strcmp(key.text, "localhost") == 0 || strcmp(key.text, "::1") == 0 ||
           strncmp(key.text, "127.", strlen("127.")) == 0;
}
