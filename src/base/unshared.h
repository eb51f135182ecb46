/* unshared.h - descriptors whose closing tells another process of this one's end.
 *
 * A child of fork() that kept them would hide its parent's death, so they are closed in the child.
 *
 * Threads: any.
 */
#pragma once

void unshared_add(int fd);

/* Any descriptor may be closed so. */
void unshared_close(int fd);
