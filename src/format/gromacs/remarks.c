#include "format/gromacs/remarks.h"

#include <stdio.h>
#include <string.h>

void md_remarks_add(md_remarks *remarks, md_remark_kind kind, const md_error *said)
{
    const size_t count = remarks->count[kind];
    for (size_t i = 0; kind == MD_REMARK_REFUSAL && i < count && i < MD_REMARKS_KEPT; i++)
        if (strncmp(remarks->text[kind][i], said->message, MD_REMARK_LENGTH - 1) == 0)
            return;
    if (count < MD_REMARKS_KEPT)
        snprintf(remarks->text[kind][count], MD_REMARK_LENGTH, "%.*s", MD_REMARK_LENGTH - 1, said->message);
    remarks->count[kind]++;
}

md_status md_remarks_fail(const md_remarks *remarks, md_remark_kind kind, const char *ending, md_error *err)
{
    enum { ROOM_FOR_ENDING = 300 };
    char lines[sizeof err->message];
    size_t length = 0, shown = 0;
    for (; shown < remarks->count[kind] && shown < MD_REMARKS_KEPT; shown++) {
        const char *text = remarks->text[kind][shown];
        if (length + strlen(text) + ROOM_FOR_ENDING >= sizeof lines)
            break;
        length += (size_t)snprintf(lines + length, sizeof lines - length, "%s%s", shown ? "\n" : "", text);
    }
    if (shown < remarks->count[kind])
        length += (size_t)snprintf(lines + length, sizeof lines - length, "\nand %zu more",
                                   remarks->count[kind] - shown);
    snprintf(lines + length, sizeof lines - length, "%s%s", ending ? "\n" : "", ending ? ending : "");
    return md_fail(err, MD_BAD_INPUT, "%s", lines);
}
