/* program.h: whole jobs through the command line, inside the test's process. */
#ifndef ANYMD_TESTS_PROGRAM_H
#define ANYMD_TESTS_PROGRAM_H

#include "support/testing.h"

/* A group's set-up and tear-down. Tests then work in the scratch folder, which has a link to `inputs`. */
int enter_scratch_folder(void **unused);
int clean_up(void **unused);

/* Splits the line at blanks. Leaves the log in log_text and the messages in the md_error named `err`. */
#define command(line) run_command(line, &err)
extern char *log_text;
md_status run_command(const char *line, md_error *err);

double json_member(const char *path, const char *name);

#define assert_logged(phrase) assert_holds(log_text, phrase)
#define assert_holds(text, phrase) check_holds(text, phrase, __FILE__, __LINE__)
void check_holds(const char *text, const char *phrase, const char *file, int line);
#define assert_file_holds(path, phrase) check_file_holds(path, phrase, __FILE__, __LINE__)
void check_file_holds(const char *path, const char *phrase, const char *file, int line);

#endif
