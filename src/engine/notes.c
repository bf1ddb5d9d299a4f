/* notes.c: passes the engine's choices on to the job's log. */
#include "engine/internal.h"

#include <stdarg.h>
#include <stdio.h>

void md_engine_note(const md_simulation *sim, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (sim->options.note)
        sim->options.note(sim->options.note_context, line);
}
