/* program_file.h - the lines of a -configfile or --app file, as the words of a command line. */
#pragma once

#include "base/text_file.h"

/* The words of the next line, joined to those of the lines that a final backslash adds, and then a null
 * pointer; NULL at the end. Quotes hold a word together, a word that begins with '#' begins a comment, and
 * nothing is expanded. The words lie in the file's text. The caller frees the array, after an error too. */
struct error *program_file_next(struct text_file *file, char ***words);
