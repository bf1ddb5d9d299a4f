/* The macros that an mdp file defines for its topology. */
#include "format/gromacs/top_reader.h"

#include <string.h>

/* Of -DNAME or -DNAME=VALUE; empty for any other word. */
static md_word macro_name(md_word word)
{
    const bool defines = word.length > 2 && strncmp(word.at, "-D", 2) == 0;
    return defines ? (md_word){word.at + 2, strcspn(word.at + 2, "= \t")} : (md_word){word.at, 0};
}

md_status top_define_macros(top_reader *reader, md_error *err)
{
    const char *defines = reader->request->defines;
    for (md_word word; defines && (word = md_word_next(&defines)).length;) {
        const md_word name = macro_name(word);
        if (!name.length) {
            if (word.length > 2) /* grompp passes over shorter ones */
                md_remark(reader->remarks, MD_REMARK_SLIP, md_error_set, &said,
                          "define takes -DNAME or -DNAME=VALUE, not %.*s", MD_WORD_ARGS(word));
            continue;
        }
        const size_t used = 2 + name.length + (name.at[name.length] == '=');
        MD_TRY(md_preprocessor_define(&reader->source, name, (md_word){word.at + used, word.length - used},
                                      err));
    }
    return MD_OK;
}

/* Macros that begin with _FF_ speak to the reader itself. */
void top_check_macros(top_reader *reader)
{
    const char *defines = reader->request->defines;
    char unused[256] = "";
    for (md_word word; defines && (word = md_word_next(&defines)).length;) {
        const md_word name = macro_name(word);
        const size_t length = strlen(unused);
        if (name.length && !md_preprocessor_has_used(&reader->source, name) &&
            strncmp(name.at, "_FF_", 4) != 0)
            snprintf(unused + length, sizeof unused - length, " -D%.*s", MD_WORD_ARGS(name));
    }
    if (*unused)
        md_remark(reader->remarks, MD_REMARK_SLIP, md_error_set, &said,
                  "%s never uses what the mdp file defines with%s", reader->request->path, unused);
    if (md_preprocessor_is_defined(&reader->source, md_word_of("_FF_GROMOS96")))
        top_warn_of_all(reader, "%s",
                        "GROMOS force fields were fitted with a twin-range cutoff. With a single one, "
                        "densities and other properties may differ from the intended");
}
