/* tree.h - the installation that this program belongs to, wherever it has been moved. */
#pragma once

/* The folder above bin/. */
const char *tree_root(void);

/* The path of `keel` itself. */
const char *tree_program(void);
