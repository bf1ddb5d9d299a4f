#include "support/files.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

contents read_whole(const char *path)
{
    struct stat about;
    FILE *file = stat(path, &about) == 0 ? fopen(path, "rb") : NULL;
    if (!file)
        fail_at(__FILE__, __LINE__, "there is no %s", path);
    const contents whole = {zeroed((size_t)about.st_size + 1, 1), (size_t)about.st_size};
    assert_int_equal(fread(whole.bytes, 1, whole.size, file), whole.size);
    fclose(file);
    return whole;
}

void copy(const char *from, const char *to)
{
    const contents whole = read_whole(from);
    scratch_bytes(to, whole.bytes, whole.size);
    free(whole.bytes);
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void check_same_file(const char *a, const char *b, const char *file, int line)
{
    const contents first = read_whole(a), second = read_whole(b);
    const bool same = first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;
    free(first.bytes), free(second.bytes);
    if (!same)
        fail_at(file, line, "%s and %s differ", a, b);
}
