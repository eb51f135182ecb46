/* node_name.h - which spellings mean the same node. */
#pragma once

#include <stdbool.h>

struct node_name {
    char text[254];
};

/* Whether it is a host name or an IP address, and so is no syntax to a shell, a terminal or a host list. */
bool node_name_is_valid(const char *name);

/* Without its domain. An IP address stays whole. */
struct node_name node_name_short(const char *name);

/* The short name in lower case, which is equal for all spellings of a node. */
struct node_name node_name_key(const char *name);

bool node_name_is_address(const char *name);

/* Whether it is localhost or such an address, which tells no node from another. */
bool node_name_is_loopback(const char *name);
