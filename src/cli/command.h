/* command.h: the program's command line. */
#ifndef ANYMD_CLI_COMMAND_H
#define ANYMD_CLI_COMMAND_H

#include "run/dialect.h"

#include <stdio.h>

/* NULL if there is none of that name. */
const md_dialect *md_find_dialect(const char *name);

/* Returns the exit status. `messages` gets errors and, if it is a terminal, progress. May reorder `argv`. */
int md_command(int argc, char **argv, FILE *log, FILE *messages);

#endif
