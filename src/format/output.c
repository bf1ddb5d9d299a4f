#include "format/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static md_status cannot_write(const char *path, int code, md_status status, md_error *err)
{
    return md_fail(err, status, "cannot write %s: %s", path,
                   code == EWOULDBLOCK ? "another run is writing it" : strerror(code));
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

/* Where a file system has no locks, the file is used without one. */
static int open_locked(const char *path, int flags, int lock)
{
    for (;;) {
        struct stat held, named;
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
        if (descriptor < 0 || !lock || (flock(descriptor, lock) != 0 && errno != EWOULDBLOCK))
            return descriptor;
        const bool locked = flock(descriptor, lock) == 0;
        /* The run that held the lock may have renamed or removed the file. */
        if (locked &&
            (fstat(descriptor, &held) != 0 || (stat(path, &named) == 0 && held.st_ino == named.st_ino)))
            return descriptor;
        close(descriptor);
        if (!locked) {
            errno = EWOULDBLOCK;
            return -1;
        }
    }
}

static bool open_file(md_output *output, const char *path, md_output_mode mode)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    const bool regular = !exists || S_ISREG(old.st_mode);
    const bool aside = mode == MD_OUTPUT_REPLACE && regular;
    output->path = aside ? link_target(path) : strdup(path);
    if (!output->path || (aside && exists && access(path, W_OK) != 0))
        return false;
    /* Always the same name, so that what a killed run left is used up. */
    char *name = aside ? joined(output->path, ".anymd.part") : NULL;
    const int lock = !regular || mode == MD_OUTPUT_GLIMPSE ? 0 : aside ? LOCK_EX : LOCK_EX | LOCK_NB;
    const int descriptor =
        aside && !name ? -1 : open_locked(aside ? name : path, aside ? O_NOFOLLOW : 0, lock);
    if (descriptor < 0) {
        free(name);
        return false;
    }
    output->aside = name;
    /* Not "a", under which a patch would land at the end. */
    if (!(output->file = fdopen(descriptor, "wb"))) {
        close(descriptor);
        return false;
    }
    if (aside && exists)
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS); /* some file systems have no modes */
    return !regular ||
           (mode == MD_OUTPUT_APPEND ? fseeko(output->file, 0, SEEK_END) : ftruncate(descriptor, 0)) == 0;
}

md_status md_output_open(md_output *output, const char *path, md_output_mode mode, md_error *err)
{
    *output = (md_output){0};
    if (open_file(output, path, mode))
        return MD_OK;
    const int cause = errno;
    md_output_abandon(output);
    output->error = cause;
    return cannot_write(path, cause, MD_FAILED, err);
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

md_status md_output_write_or_hold(md_output *output, md_held_text *held, const char *text, size_t size,
                                  md_error *err)
{
    MD_TRY(md_list_reserve(held, held->count + size + 1, err));
    memcpy(held->at + held->count, text, size);
    held->count += size;
    if (output->file) {
        md_output_write(output, held->at, held->count);
        held->count = 0;
    }
    return MD_OK;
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

/* The lock is held until the file has its name. */
static md_status put_in_place(md_output *output, md_error *err)
{
    MD_TRY(md_output_sync(output, err));
    if (output->backup_suffix)
        MD_TRY(md_output_back_up(output->path, output->backup_suffix, err));
    record(output, rename(output->aside, output->path) == 0);
    MD_TRY(verdict(output, err));
    free(output->aside);
    output->aside = NULL;
    return MD_OK;
}

md_status md_output_close(md_output *output, md_error *err)
{
    if (!output->file)
        return MD_OK;
    md_status status = output->aside ? put_in_place(output, err) : md_output_flush(output, err);
    if (status == MD_OK) {
        record(output, fclose(output->file) == 0);
        output->file = NULL;
        status = verdict(output, err);
    }
    md_output_abandon(output);
    return status;
}

void md_output_abandon(md_output *output)
{
    if (output->aside)
        unlink(output->aside);
    if (output->file)
        fclose(output->file);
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

bool md_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool md_names_a_file(const char *path)
{
    struct stat about;
    const bool redirected = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0;
    return !redirected && (stat(path, &about) != 0 || S_ISREG(about.st_mode));
}

bool md_same_file(const char *a, const char *b)
{
    const char *const paths[2] = {a, b};
    char copy[2][PATH_MAX];
    const char *name[2] = {"", ""};
    struct stat about[2];
    for (int k = 0; k < 2; k++) {
        const char *slash = strrchr(paths[k], '/');
        snprintf(copy[k], PATH_MAX, "%s", paths[k]);
        if (stat(paths[k], &about[k]) == 0)
            continue;
        name[k] = slash ? slash + 1 : paths[k];
        if (stat(dirname(copy[k]), &about[k]) != 0)
            return false;
    }
    return about[0].st_dev == about[1].st_dev && about[0].st_ino == about[1].st_ino &&
           !S_ISCHR(about[0].st_mode) && strcmp(name[0], name[1]) == 0;
}

char *md_absolute_path(const char *path)
{
    char folder[PATH_MAX] = "", *absolute;
    if (path[0] != '/' && !getcwd(folder, sizeof folder))
        return NULL;
    return asprintf(&absolute, "%s%s%s", folder, *folder ? "/" : "", path) < 0 ? NULL : absolute;
}
