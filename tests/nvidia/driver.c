/* A stand-in for NVIDIA's driver. It shows one GPU, and ends the program with a line about the first code
 * that reaches it. check.py adds the calls that need only succeed. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAJOR = 75, MINOR = 76, WARP = 10, BAD_PTX = 218, CUDA_13_ABI = 8 };

static int setting(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 1000 * setting("STAND_IN_CUDA");
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGetName(char *name, int bytes)
{
    snprintf(name, bytes, "Stand-in");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute)
{
    const int arch = setting("STAND_IN_ARCH");
    *value = attribute == MAJOR ? arch / 10 : attribute == MINOR ? arch % 10 : attribute == WARP ? 32 : 1024;
    return 0;
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == BAD_PTX ? "bad PTX" : "other error";
    return 0;
}

static int give_handle(void **handle)
{
    static char anything;
    *handle = &anything;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context) __attribute__((alias("give_handle")));
int cuStreamCreate(void **stream) __attribute__((alias("give_handle")));
int cuEventCreate(void **event) __attribute__((alias("give_handle")));

int cuLinkAddData_v2(void *link, int kind, const char *text)
{
    (void)link, (void)kind;
    const char *target = strstr(text, ".target ");
    if (!target || setting("STAND_IN_REFUSES"))
        return BAD_PTX;
    dprintf(STDOUT_FILENO, "compiles %.5s\n", target + strlen(".target "));
    _exit(0);
}

int cuModuleLoadDataEx(void **module, const Elf64_Ehdr *image)
{
    (void)module;
    dprintf(STDOUT_FILENO, "loads sm_%u\n",
            (image->e_ident[EI_ABIVERSION] >= CUDA_13_ABI ? image->e_flags >> 8 : image->e_flags) & 0xFF);
    _exit(0);
}
