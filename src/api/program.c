/* program.c: the command line, as a call of the library. */
#include "anymd/anymd.h"

#include "cli/command.h"

const char *anymd_version(void)
{
    return ANYMD_VERSION;
}

int anymd_main(int argc, char **argv)
{
    return md_command(argc, argv, stdout, stderr);
}
