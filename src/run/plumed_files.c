#include "run/plumed_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"

typedef struct {
    char text[2 * PATH_MAX + 16];
} long_path;

static bool is_listed(const md_plumed_files *list, const char *path)
{
    for (size_t f = 0; list && f < list->files.count; f++)
        if (strcmp(list->files.at[f].path, path) == 0)
            return true;
    return false;
}

static bool describe(const char *number, const char *folder, md_plumed_file *file)
{
    char *end, link[40], target[PATH_MAX] = "";
    const int descriptor = (int)strtol(number, &end, 10);
    snprintf(link, sizeof link, DESCRIPTORS "/%d", descriptor);
    struct stat about;
    if (*end || fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode) || !about.st_nlink ||
        (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ||
        readlink(link, target, sizeof target - 1) <= 0)
        return false;
    const size_t length = strlen(folder);
    const bool within = strncmp(target, folder, length) == 0 && target[length] == '/';
    memset(file, 0, sizeof *file);
    snprintf(file->path, sizeof file->path, "%s", within ? target + length + 1 : target);
    return true;
}

md_status md_plumed_files_look(md_plumed_files *found, const md_plumed_files *before, md_error *err)
{
    DIR *descriptors = getcwd(found->folder, sizeof found->folder) ? opendir(DESCRIPTORS) : NULL;
    if (!descriptors)
        return md_fail(err, MD_FAILED, "cannot tell which files PLUMED writes: %s", strerror(errno));
    md_status status = MD_OK;
    md_plumed_file file;
    for (const struct dirent *entry; status == MD_OK && (entry = readdir(descriptors));)
        if (describe(entry->d_name, found->folder, &file) && !is_listed(before, file.path) &&
            !is_listed(found, file.path))
            status = md_list_push(&found->files, err, file);
    closedir(descriptors);
    return status;
}

/* With `prefix` before its last part. */
static long_path full_path(const md_plumed_files *files, size_t index, const char *prefix)
{
    const char *path = files->files.at[index].path, *name = basename(path);
    long_path full;
    snprintf(full.text, sizeof full.text, "%s%s%.*s%s%s", *path == '/' ? "" : files->folder,
             *path == '/' ? "" : "/", (int)(name - path), path, prefix, name);
    return full;
}

void md_plumed_files_mark(md_plumed_files *files)
{
    fflush(NULL); /* PLUMED's streams, which it has no command for */
    for (size_t f = 0; f < files->files.count; f++) {
        const long_path path = full_path(files, f, "");
        const int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
        struct stat about;
        if (descriptor < 0) /* a resume will name it */
            continue;
        if (fstat(descriptor, &about) == 0)
            (void)md_file_mark(&files->files.at[f].mark, "plumed", path.text, about.st_size, 0);
        (void)fsync(descriptor);
        close(descriptor);
    }
}

/* A grid or a state that is written again leaves its forerunner under this name. */
static bool grows(const md_plumed_files *files, size_t index)
{
    const long_path older = full_path(files, index, "bck.last.");
    return !md_path_exists(older.text);
}

md_status md_plumed_files_cut_back(const md_plumed_files *files, md_error *err)
{
    fflush(NULL);
    for (int cuts = 0; cuts < 2; cuts++)
        for (size_t f = 0; f < files->files.count; f++) {
            const md_output_mark *mark = &files->files.at[f].mark;
            const long_path path = full_path(files, f, "");
            if (!grows(files, f) || (!mark->size && !md_path_exists(path.text)))
                continue;
            if (!cuts)
                MD_TRY(md_output_check_mark(mark, path.text, 0, err));
            else if (truncate(path.text, mark->size) != 0)
                return md_fail(err, MD_FAILED, "cannot cut back %.900s: %s", path.text, strerror(errno));
        }
    return MD_OK;
}

md_status md_plumed_back_up(const char *path, md_error *err)
{
    const char *name = basename(path);
    long_path backup;
    for (int number = 0; md_path_exists(path); number++) {
        snprintf(backup.text, sizeof backup.text, "%.*sbck.%d.%s", (int)(name - path), path, number, name);
        if (!md_path_exists(backup.text) && rename(path, backup.text) != 0)
            return md_fail(err, MD_FAILED, "cannot back up %.900s: %s", path, strerror(errno));
    }
    return MD_OK;
}
