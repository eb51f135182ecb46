/* paragraph.h - help text that fits a terminal. */
#pragma once

/* Prints on standard output from column `indent`, where the caller has left the cursor, and ends the line. */
void paragraph_print(const char *text, int indent);
