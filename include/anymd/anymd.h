/* anymd.h: the public interface of libanymd. */
#ifndef ANYMD_ANYMD_H
#define ANYMD_ANYMD_H

#ifdef __cplusplus
extern "C" {
#endif

/* "MAJOR.MINOR.PATCH" of the library that is running. */
const char *anymd_version(void);

/* The whole command line, with argv[0] the program's name; returns its exit status. Unlike the rest of the
 * library, it prints, writes the job's files, and handles signals while it runs. May reorder `argv`. */
int anymd_main(int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
