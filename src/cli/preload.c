#include "cli/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_own_program(char *const *argv)
{
    static const char here;
    Dl_info own, program;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return dladdr(&here, &own) && dladdr((void *)getauxval(AT_PHDR), &program) &&
           own.dli_fbase == program.dli_fbase && argv[0] == program_invocation_name;
}

void md_start_again_with(const char *library, char *const *argv)
{
    const char *others = getenv("LD_PRELOAD");
    char *all, program[PATH_MAX];
    if (!is_own_program(argv) || (others && strstr(others, library)) ||
        !realpath("/proc/self/exe", program) ||
        asprintf(&all, "%s%s%s", others ? others : "", others ? ":" : "", library) < 0)
        return;
    fflush(NULL);
    if (setenv("LD_PRELOAD", all, 1) == 0)
        execv(program, argv);
    free(all);
}
