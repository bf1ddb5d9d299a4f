#include <anymd/anymd.h>

int main(int argc, char **argv)
{
    return anymd_main(argc, argv);
}
