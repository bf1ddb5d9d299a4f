#include "run/claims.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define HEADING "A run of this job has made these files:\n"

md_status md_claims_lock(md_claims *claims, const char *checkpoint, const char *shown, md_error *err)
{
    char *name;
    if (asprintf(&name, "%s.lock", checkpoint) < 0)
        return md_out_of_memory(err);
    const md_status status = md_output_open(&claims->lock, name, MD_OUTPUT_APPEND, err);
    free(name);
    if (status != MD_OK && claims->lock.error == EWOULDBLOCK)
        return md_fail(err, MD_BAD_INPUT, "another run is using %s; wait for it, or name other outputs",
                       shown);
    return status;
}

bool md_claims_were_begun(md_claims *claims)
{
    return claims->lock.file && md_output_size(&claims->lock) > 0;
}

static md_key key_of(const char *name, size_t length)
{
    md_key key = {1, 2};
    for (size_t i = 0; i < length; i++)
        key = (md_key){md_hash(key.low, (unsigned char)name[i]), md_hash(key.high, (unsigned char)name[i])};
    return key;
}

static md_status enter(md_claims *claims, const char *name, size_t length, bool inherited, md_error *err)
{
    md_held_text *names = &claims->names;
    const md_key key = key_of(name, length);
    if (md_map_get(&claims->inherited, key) < 0) {
        MD_TRY(md_list_reserve(names, names->count + length + 1, err));
        *(char *)mempcpy(names->at + names->count, name, length) = '\n';
        names->count += length + 1;
    }
    return md_map_put(&claims->inherited, key, inherited, err);
}

/* A last line without its end was cut short by a kill. */
static md_status inherit_lines(md_claims *claims, const char *text, size_t size, md_error *err)
{
    for (const char *line = text, *end; size && (end = memchr(line, '\n', size)); line = end + 1) {
        MD_TRY(enter(claims, line, (size_t)(end - line), true, err));
        size -= (size_t)(end + 1 - line);
    }
    return MD_OK;
}

md_status md_claims_inherit(md_claims *claims, const md_section *saved, md_error *err)
{
    FILE *file = claims->lock.file ? fopen(claims->lock.path, "re") : NULL;
    char *text = NULL;
    size_t room = 0;
    const ssize_t size = file ? getdelim(&text, &room, '\0', file) : -1;
    const bool has_list = size > 0 && strncmp(text, HEADING, strlen(HEADING)) == 0;
    md_status status = saved ? inherit_lines(claims, saved->data, saved->size, err) : MD_OK;
    if (status == MD_OK && has_list)
        status = inherit_lines(claims, text + strlen(HEADING), (size_t)size - strlen(HEADING), err);
    claims->incomplete = !saved && !has_list, claims->has_heading = has_list;
    free(text);
    if (file)
        fclose(file);
    return status;
}

static md_status write_from(md_claims *claims, size_t first, md_error *err)
{
    if (first == claims->names.count)
        return MD_OK;
    claims->saved = false;
    md_output_write(&claims->lock, claims->names.at + first, claims->names.count - first);
    return md_output_flush(&claims->lock, err);
}

md_status md_claims_begin(md_claims *claims, md_error *err)
{
    if (!claims->lock.file)
        return MD_OK;
    /* An empty file, even for a moment, would deny that the run had begun. */
    MD_TRY(md_output_trim(&claims->lock, claims->has_heading ? (int64_t)strlen(HEADING) : 0, err));
    if (!claims->has_heading)
        md_output_printf(&claims->lock, HEADING);
    MD_TRY(write_from(claims, 0, err));
    return md_output_flush(&claims->lock, err);
}

/* Within the lock's folder a name is relative, so that it holds when the folder is moved. */
static const char *name_within(const md_claims *claims, const char *absolute)
{
    const char *lock = claims->lock.path;
    const size_t folder = (size_t)(strrchr(lock, '/') + 1 - lock);
    return strncmp(absolute, lock, folder) == 0 ? absolute + folder : absolute;
}

bool md_claims_is_leftover(const md_claims *claims, const char *path)
{
    char *absolute = claims->lock.file ? md_absolute_path(path) : NULL;
    const char *name = absolute ? name_within(claims, absolute) : NULL;
    const bool leftover = name && md_map_get(&claims->inherited, key_of(name, strlen(name))) == 1;
    free(absolute);
    return leftover;
}

md_status md_claims_add(md_claims *claims, const char *path, md_error *err)
{
    if (!claims->lock.file)
        return MD_OK;
    const size_t first = claims->names.count;
    char *absolute = md_absolute_path(path);
    const char *name = absolute ? name_within(claims, absolute) : NULL;
    const md_status status = name ? enter(claims, name, strlen(name), false, err) : md_out_of_memory(err);
    free(absolute);
    return status == MD_OK ? write_from(claims, first, err) : status;
}

void md_claims_unlock(md_claims *claims)
{
    if (claims->lock.file && (claims->saved || !md_claims_were_begun(claims)))
        unlink(claims->lock.path);
    md_output_abandon(&claims->lock);
    md_list_free(&claims->names);
    md_map_free(&claims->inherited);
}
