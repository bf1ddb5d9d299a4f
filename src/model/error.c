#include "model/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void md_error_set(md_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void md_error_prefix(md_error *err, const char *format, ...)
{
    const md_error cause = *err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    const size_t used = strlen(err->message), kept = strnlen(cause.message, sizeof err->message - 1 - used);
    memcpy(err->message + used, cause.message, kept);
    err->message[used + kept] = '\0';
}
