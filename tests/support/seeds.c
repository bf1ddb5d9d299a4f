#include "support/seeds.h"

#include "format/text.h"

#include <glob.h>
#include <string.h>

int copy_seeds(void **unused)
{
    md_error err;
    glob_t seeds;
    assert_int_equal(glob("tests/fuzz/seeds/*", 0, NULL, &seeds), 0);
    for (size_t s = 0; s < seeds.gl_pathc; s++) {
        md_text text;
        assert_ok(md_text_open(&text, seeds.gl_pathv[s], &err));
        scratch_file(strrchr(text.path, '/') + 1, text.contents);
        md_text_close(&text);
    }
    globfree(&seeds);
    return enter_scratch_folder(unused);
}
