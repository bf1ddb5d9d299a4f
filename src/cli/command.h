/* command.h: the program's command line. */
#ifndef ANYMD_CLI_COMMAND_H
#define ANYMD_CLI_COMMAND_H

#include <stdio.h>

/* Returns the exit status. `messages` gets errors and, if it is a terminal, progress. May reorder `argv`. */
int md_command(int argc, char **argv, FILE *log, FILE *messages);

#endif
