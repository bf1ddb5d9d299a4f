/* page_commands.h: the arguments of the commands that make pages. argv[0] is the command's name. */
#ifndef ANYMD_CLI_PAGE_COMMANDS_H
#define ANYMD_CLI_PAGE_COMMANDS_H

#include "model/error.h"

#include <stdio.h>

md_status md_bench_command(int argc, char **argv, FILE *log, md_error *err);
md_status md_plot_command(int argc, char **argv, FILE *log, md_error *err);

void md_print_page_options(FILE *out);

#endif
