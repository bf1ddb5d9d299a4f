#include "dialect/amber/refusals.h"

#include <stdio.h>
#include <string.h>

enum { ROOM_FOR_COUNT = 40 };

void amber_gather(amber_refusals *refusals, md_status status, const md_error *cause)
{
    if (status == MD_OK)
        return;
    char *lines = refusals->lines.message;
    const size_t used = strlen(lines), room = sizeof refusals->lines.message - ROOM_FOR_COUNT - used;
    if (used && (refusals->left_out || strlen(cause->message) + 2 > room))
        refusals->left_out++;
    else
        snprintf(lines + used, room, "%s%s", used ? "\n" : "", cause->message);
}

md_status amber_refuse_gathered(const amber_refusals *refusals, md_error *err)
{
    const char *lines = refusals->lines.message;
    if (refusals->left_out)
        return md_fail(err, MD_BAD_INPUT, "%s\nand %zu more", lines, refusals->left_out);
    return *lines ? md_fail(err, MD_BAD_INPUT, "%s", lines) : MD_OK;
}
