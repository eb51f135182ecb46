/* sysfs.h - the kernel's files that hold one line. */
#pragma once

/* The line with its end, to be freed; or NULL. */
char *sysfs_read_line(const char *path);

/* The same, of what tells one running kernel from all others. */
char *sysfs_read_boot_id(void);
