/* drop_in.h: where the programs with other engines' names are. */
#ifndef ANYMD_CLI_DROP_IN_H
#define ANYMD_CLI_DROP_IN_H

#include "model/error.h"

#include <stdio.h>

md_status md_print_drop_in_folder(FILE *out, md_error *err);

#endif
