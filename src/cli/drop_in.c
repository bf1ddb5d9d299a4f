#include "cli/drop_in.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* From the program's folder: in a build, and once installed. */
static const char *const places[] = {"drop-in", ANYMD_DROP_IN_FOLDER};

md_status md_print_drop_in_folder(FILE *out, md_error *err)
{
    char program[PATH_MAX], place[2 * PATH_MAX], found[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return md_fail(err, MD_FAILED, "cannot find this program's folder: %s", strerror(errno));
    const char *folder = dirname(program);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        snprintf(place, sizeof place, "%s/%s", folder, places[i]);
        if (realpath(place, found)) {
            fprintf(out, "%s\n", found);
            return MD_OK;
        }
    }
    return md_fail(err, MD_FAILED, "there is no folder %s; install anymd with cmake --install or a package",
                   place);
}
