#include "cli/command.h"

int main(int argc, char **argv)
{
    return md_command(argc, argv, stdout, stderr);
}
