/* libFuzzer's entry. FUZZ_TARGETS names the targets, with commas; each of them gets every input. */
#include "engine/internal.h"
#include "fuzz/targets.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The library's sources are compiled to call these, so that no input reaches beyond the current folder. */
static bool is_here(const char *path)
{
    errno = ENOENT;
    return !strchr(path + (strncmp(path, "./", 2) == 0 ? 2 : 0), '/');
}

static bool prepared;

FILE *fuzz_fopen(const char *path, const char *mode)
{
    if (prepared && *mode != 'r' && strstr(path, FUZZ_PAGE) != path)
        abort();
    return is_here(path) ? fopen(path, mode) : NULL;
}

int fuzz_access(const char *path, int mode)
{
    return is_here(path) ? access(path, mode) : -1;
}

static md_shape shape(const md_device *device)
{
    (void)device;
    return (md_shape){.lanes = 8, .team_threads = 8, .team_bytes = 1 << 16, .cpu_tuned = true};
}

const md_kernels fuzz_kernels = {.shape = shape};

md_status skip_launch(md_simulation *sim, md_launch launch) __asm__("__wrap_md_engine_launch");
md_status skip_launch(md_simulation *sim, md_launch launch)
{
    if (launch.rebuild)
        md_validate(&sim->valid, MD_HAS_LIST);
    return MD_OK;
}

static MD_LIST(const char *) chosen;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc, (void)argv;
    md_error err = {"set FUZZ_TARGETS"};
    char *names = getenv("FUZZ_TARGETS");
    prepared = names && fuzz_prepare(&err) == MD_OK;
    while (prepared && names)
        prepared = md_list_push(&chosen, &err, strsep(&names, ",")) == MD_OK;
    if (!prepared) {
        fprintf(stderr, "%s\n", err.message);
        exit(2);
    }
    return 0;
}

/* Whatever its bytes, a small file is read, or is refused as bad input with a message. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (memmem(bytes, size, "\211HDF", 4)) /* HDF5 can open other files by itself */
        return -1;
    for (size_t t = 0; t < chosen.count; t++) {
        md_error err = {""};
        const md_status status = fuzz_read(chosen.at[t], bytes, size, &err);
        if (status == MD_FAILED || (status == MD_BAD_INPUT && !*err.message)) {
            fprintf(stderr, "%s: status %d: %s\n", chosen.at[t], status, err.message);
            abort();
        }
    }
    return 0;
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

/* Changed bytes seldom make another valid number, so every other change swaps a whole one, in its columns. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "4",
                                          "5",
                                          "6",
                                          "9",
                                          "12",
                                          "-1",
                                          "-3",
                                          "0.5",
                                          "90",
                                          "180",
                                          "256",
                                          "65536",
                                          "1e5",
                                          "1e9",
                                          "1e19",
                                          "1e39",
                                          "1e300",
                                          "-1e300",
                                          "1e-9",
                                          "1e-300",
                                          "99999999",
                                          "2147483647",
                                          "-2147483647",
                                          "4294967296",
                                          "9223372036854775807"};
    size_t start = size ? (size_t)rand_r(&seed) % size : 0;
    while (start < size && !isdigit(bytes[start]))
        start++;
    if (start == size || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(bytes, size, room);
    size_t end = start;
    while (start > 0 && strchr("0123456789.-", bytes[start - 1]))
        start--;
    while (end < size && strchr("0123456789.-e", bytes[end]))
        end++;
    const char *number = numbers[(size_t)rand_r(&seed) % (sizeof numbers / sizeof *numbers)];
    const size_t length = strlen(number), width = length > end - start ? length : end - start;
    if (start + width + size - end > room)
        return size;
    memmove(bytes + start + width, bytes + end, size - end);
    memset(bytes + start, ' ', width);
    for (size_t i = 0; i < length; i++)
        bytes[start + width - length + i] = (uint8_t)number[i];
    return start + width + size - end;
}
