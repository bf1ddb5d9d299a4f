/* preload.h: starting the program again with one more library, for what cannot be loaded later. */
#ifndef ANYMD_CLI_PRELOAD_H
#define ANYMD_CLI_PRELOAD_H

/* `argv` is as the program got it, and ends with NULL. Returns if this is a library inside another program,
 * if that library is preloaded already, or on failure. */
void md_start_again_with(const char *library, char *const *argv);

#endif
