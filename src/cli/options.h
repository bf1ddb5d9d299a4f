/* options.h: the options that every dialect shares. */
#ifndef ANYMD_CLI_OPTIONS_H
#define ANYMD_CLI_OPTIONS_H

#include "run/job.h"

/* Takes the arguments that begin with two dashes, and their values, out of argv. What is left belongs to the
 * dialect, whose single-dash and + flags getopt would misread. Free the options even after a failure. */
md_status md_take_options(md_job_options *options, int *argc, char **argv, md_error *err);
void md_free_options(md_job_options *options);

void md_print_options(FILE *out);

#endif
