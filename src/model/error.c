#include "model/error.h"

#include <stdarg.h>
#include <stdio.h>

void md_error_set(md_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}
