#include "format/output.h"

#include <errno.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static md_status cannot_write(const char *path, int code, md_status status, md_error *err)
{
    return md_fail(err, status, "cannot write %s: %s", path, strerror(code));
}

static void record(md_output *output, bool succeeded)
{
    if (!succeeded && output->error == 0)
        output->error = errno != 0 ? errno : EIO;
}

static md_status verdict(const md_output *output, md_error *err)
{
    return output->error == 0 ? MD_OK : cannot_write(output->path, output->error, MD_FAILED, err);
}

static char *joined(const char *path, const char *suffix)
{
    char *name;
    return asprintf(&name, "%s%s", path, suffix) < 0 ? NULL : name;
}

/* Renaming over a link would break it, so the file that it names is the one replaced. */
static char *link_target(const char *path)
{
    struct stat about;
    char *target = lstat(path, &about) == 0 && S_ISLNK(about.st_mode) ? realpath(path, NULL) : NULL;
    return target ? target : strdup(path);
}

static bool open_file(md_output *output, const char *path, md_output_mode mode)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const bool regular = !exists || S_ISREG(old.st_mode);
    const bool aside = mode == MD_OUTPUT_REPLACE && regular;
    output->path = aside ? link_target(path) : strdup(path);
    if (!output->path)
        return false;
    if (aside) {
        char suffix[32];
        snprintf(suffix, sizeof suffix, ".%d.part", (int)getpid());
        output->aside = joined(output->path, suffix);
        if (!output->aside || (exists && access(path, W_OK) != 0))
            return false;
    }
    /* Not "a", under which a patch would land at the end. */
    const bool keep = mode == MD_OUTPUT_APPEND && exists && regular;
    output->file = fopen(aside ? output->aside : path, keep ? "r+be" : "wbe");
    if (output->file && aside && exists)
        (void)fchmod(fileno(output->file), old.st_mode & ACCESSPERMS); /* some file systems have no modes */
    return output->file && (!keep || fseeko(output->file, 0, SEEK_END) == 0);
}

md_status md_output_open(md_output *output, const char *path, md_output_mode mode, md_error *err)
{
    *output = (md_output){0};
    if (open_file(output, path, mode))
        return MD_OK;
    const md_status status = cannot_write(path, errno, MD_FAILED, err);
    md_output_abandon(output);
    return status;
}

void md_output_printf(md_output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(output, vfprintf(output->file, format, arguments) >= 0);
    va_end(arguments);
}

void md_output_write(md_output *output, const void *bytes, size_t size)
{
    record(output, fwrite(bytes, 1, size, output->file) == size);
}

/* Devices and pipes can be neither synced, patched nor trimmed, and need not be. */
static bool is_regular(const md_output *output)
{
    struct stat about;
    return fstat(fileno(output->file), &about) != 0 || S_ISREG(about.st_mode);
}

void md_output_patch(md_output *output, int64_t offset, const void *bytes, size_t size)
{
    record(output, fflush(output->file) == 0);
    if (output->error == 0 && is_regular(output))
        record(output, pwrite(fileno(output->file), bytes, size, offset) == (ssize_t)size);
}

int64_t md_output_size(md_output *output)
{
    const int64_t size = is_regular(output) ? ftello(output->file) : 0;
    record(output, size >= 0);
    return size;
}

md_status md_output_trim(md_output *output, int64_t size, md_error *err)
{
    MD_TRY(md_output_flush(output, err));
    if (!is_regular(output))
        return MD_OK;
    const int64_t present = md_output_size(output);
    if (present < size)
        return md_fail(err, MD_BAD_INPUT, "%s has %lld bytes but should have at least %lld", output->path,
                       (long long)present, (long long)size);
    record(output, ftruncate(fileno(output->file), size) == 0 && fseeko(output->file, size, SEEK_SET) == 0);
    return verdict(output, err);
}

md_status md_output_flush(md_output *output, md_error *err)
{
    record(output, fflush(output->file) == 0 && !ferror(output->file));
    return verdict(output, err);
}

md_status md_output_sync(md_output *output, md_error *err)
{
    MD_TRY(md_output_flush(output, err));
    record(output, !is_regular(output) || fsync(fileno(output->file)) == 0);
    return verdict(output, err);
}

static md_status put_in_place(md_output *output, md_error *err)
{
    if (output->backup_suffix)
        MD_TRY(md_output_back_up(output->path, output->backup_suffix, err));
    record(output, rename(output->aside, output->path) == 0);
    return verdict(output, err);
}

md_status md_output_close(md_output *output, md_error *err)
{
    if (!output->file)
        return MD_OK;
    (void)(output->aside ? md_output_sync(output, err) : md_output_flush(output, err));
    record(output, fclose(output->file) == 0);
    output->file = NULL;
    md_status status = verdict(output, err);
    if (status == MD_OK && output->aside)
        status = put_in_place(output, err);
    md_output_abandon(output);
    return status;
}

void md_output_abandon(md_output *output)
{
    if (output->file)
        fclose(output->file);
    if (output->aside)
        unlink(output->aside);
    free(output->path);
    free(output->aside);
    *output = (md_output){0};
}

md_status md_output_back_up(const char *path, const char *suffix, md_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return MD_OK;
    char *target = link_target(path);
    char *backup = target ? joined(target, suffix) : NULL;
    md_status status = backup ? MD_OK : md_out_of_memory(err);
    if (backup && rename(target, backup) != 0)
        status = md_fail(err, MD_FAILED, "cannot rename %s to %s: %s", target, backup, strerror(errno));
    free(backup);
    free(target);
    return status;
}

md_status md_output_check(const char *path, md_error *err)
{
    struct stat about;
    if (stat(path, &about) == 0) {
        if (S_ISDIR(about.st_mode))
            return cannot_write(path, EISDIR, MD_BAD_INPUT, err);
        if (access(path, W_OK) != 0)
            return cannot_write(path, errno, MD_BAD_INPUT, err);
        if (!S_ISREG(about.st_mode))
            return MD_OK;
    } else if (errno != ENOENT || path[0] == '\0' || path[strlen(path) - 1] == '/') {
        return cannot_write(path, errno, MD_BAD_INPUT, err);
    }
    char *target = link_target(path);
    if (!target)
        return md_out_of_memory(err);
    const md_status status =
        access(dirname(target), W_OK | X_OK) == 0 ? MD_OK : cannot_write(path, errno, MD_BAD_INPUT, err);
    free(target);
    return status;
}
