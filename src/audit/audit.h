/* audit.h - what the launcher and the agent know of the auditor.
 *
 * The auditor is a library that the dynamic loader consults in every process of a job (see rtld-audit(7)). It
 * puts Keel's library in the place of another MPI's, whatever RPATH says, and makes standard output
 * line-buffered. It uses no libc, of which the loader would have to map a second copy.
 */
#pragma once

#include <sys/stat.h>

/* Where it is, below the tree's lib folder. */
#define AUDIT_LIBRARY "keel/audit.so"

/* A mode bit that tells the agent's pipe from those in a wrapper's pipelines, which keep their buffering. */
enum { AUDIT_PIPE_MARK = S_ISVTX };
