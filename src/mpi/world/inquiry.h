/* inquiry.h - what a process can ask about the library, its node and the time. */
#pragma once

void inquiry_version(int *version, int *subversion);
void inquiry_library_version(char *text, int *length);
void inquiry_processor_name(char *name, int *length);

/* In seconds. The ranks of a node share the origin. */
double inquiry_time(void);
double inquiry_tick(void);
