/* formula.h: turns an arithmetic expression into variables of a system.
 *
 * It may have + - * / ^, brackets, numbers, _pi, _e, the caller's names, and these functions: sin cos tan
 * asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp ln log log2 log10 sqrt abs min max sum avg. */
#ifndef ANYMD_FORMAT_FORMULA_H
#define ANYMD_FORMAT_FORMULA_H

#include "format/text.h"
#include "model/system.h"

/* Gives the variable that a name stands for, and the factor on it. False if the name is unknown. */
typedef bool md_formula_names(void *context, md_word name, int32_t *variable, double *factor);

/* The result is a new variable, and the system's last. A message does not say where the text came from. */
md_status md_formula_read(md_system *system, const char *text, md_formula_names *names, void *context,
                          md_error *err);

#endif
