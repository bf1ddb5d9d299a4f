#include "support/amber_job.h"

#include <stdio.h>
#include <string.h>

md_status run_amber(const char *settings, const char *rest, const char *options, md_error *err)
{
    char text[1024];
    snprintf(text, sizeof text, "A title\n &cntrl\n%s\n /\n%s", settings, rest);
    scratch_file("mdin", text);
    snprintf(text, sizeof text, "amber -o stdout --device host --threads 1 %s", options);
    return run_command(text, err);
}

double number_after(const char *text, const char *name)
{
    assert_holds(text, name);
    return strtod(strchr(strstr(text, name), '=') + 1, NULL);
}

const char *section(const char *heading)
{
    assert_holds(log_text, heading);
    return strstr(log_text, heading);
}
