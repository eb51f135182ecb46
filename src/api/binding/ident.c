/* ident.c - what `ident` tells of the library. The linker is told to keep it. */
#include "base/build.h"

extern const char keel_ident[];

__attribute__((used)) const char keel_ident[] = "$KeelVersion: " KEEL_VERSION " $\n"
                                                "$KeelBuild: " KEEL_BUILD " $\n";
