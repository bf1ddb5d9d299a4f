#include "support/seeds.h"

#include "format/gromacs/binary.h"

#include <glob.h>
#include <string.h>

int copy_seeds(void **unused)
{
    md_error err;
    glob_t seeds;
    assert_int_equal(glob("tests/fuzz/seeds/*", 0, NULL, &seeds), 0);
    for (size_t s = 0; s < seeds.gl_pathc; s++) {
        md_binary seed;
        assert_ok(md_binary_open(&seed, seeds.gl_pathv[s], &err));
        char *bytes = zeroed(seed.size + 1, 1);
        md_get_bytes(&seed, bytes, seed.size);
        scratch_bytes(strrchr(seeds.gl_pathv[s], '/') + 1, bytes, seed.size);
        md_binary_close(&seed);
        free(bytes);
    }
    globfree(&seeds);
    return enter_scratch_folder(unused);
}
