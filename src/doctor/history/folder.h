/* folder.h - the folder of incidents: where it is, what its files are called, and how one gets there. */
#pragma once

#include <dirent.h>
#include <stdint.h>

#include "base/error.h"

struct folder {
    char *path;
    DIR *entries; /* NULL if it does not exist */
    int fd;
};

/* For reading. One that does not exist is empty. After an error there is nothing to close. */
struct error *folder_open(struct folder *folder);

/* The same, but makes it if need be. */
struct error *folder_make(struct folder *folder);

void folder_close(struct folder *folder);

/* The next name in it, which lasts until the next call; NULL at the end. */
const char *folder_next(struct folder *folder);

/* The file appears whole or not at all. */
struct error *folder_put(const struct folder *folder, const char *name, const char *text);

/* A file's name is made of two digests, so that no user's text is ever part of a path. */
uint64_t folder_digest(const char *text);

struct file_name {
    char text[40];
};

struct file_name folder_name_incident(uint64_t node_digest, uint64_t identity_digest);

/* False if the file was named some other way, and so may be about any node. */
bool folder_read_node_digest(const char *name, uint64_t *node_digest);

bool folder_is_incident(const char *name);
bool folder_is_temporary(const char *name);
