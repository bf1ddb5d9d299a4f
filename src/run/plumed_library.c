#include "run/plumed_library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *context;
    void (*call)(void *context, int code, const char *message, const void *details);
} exception_handler;

/* The start of what the library exports, as of its version 2 (PLUMED 2.5). */
struct md_plumed_table {
    int version;
    void *(*create)(void);
    void (*throwing_command)(void *object, const char *name, const void *value);
    void (*finalize)(void *object);
    void (*command)(void *object, const char *name, const void *value, exception_handler handler);
};

static md_status explain(const char *path, char runtime[PATH_MAX], md_error *err)
{
    const char *why = dlerror(), *slash = path ? strrchr(path, '/') : NULL;
    char beside[PATH_MAX];
    if (slash && strstr(why, "libstdc++") &&
        snprintf(beside, sizeof beside, "%.*s/libstdc++.so.6", (int)(slash - path), path) < PATH_MAX &&
        realpath(beside, runtime))
        return md_fail(err, MD_BAD_INPUT, "cannot load PLUMED: %s; put %s in LD_PRELOAD", why, runtime);
    *runtime = '\0';
    return md_fail(err, MD_BAD_INPUT, "cannot load PLUMED: %s; %s the path of libplumedKernel.so", why,
                   path ? "PLUMED_KERNEL must be" : "set PLUMED_KERNEL to");
}

/* The library stays loaded, and its symbols are global for the sake of plug-ins that its input loads. */
md_status md_plumed_open(md_plumed_instance *plumed, char runtime[PATH_MAX], md_error *err)
{
    const char *path = getenv("PLUMED_KERNEL");
    const bool named = path && *path;
    void *library = dlopen(named ? path : "libplumedKernel.so", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return explain(named ? path : NULL, runtime, err);
    const void *own_mpi = dlsym(library, "MPI_Init");
    if (own_mpi && own_mpi != dlsym(RTLD_DEFAULT, "MPI_Init")) /* its calls would reach ours, and crash */
        return md_fail(
            err, MD_BAD_INPUT,
            "this PLUMED was built for another MPI; run without mpirun, or use one that has no MPI");
    plumed->table = dlsym(library, "plumed_symbol_table");
    if (!plumed->table || plumed->table->version < 2)
        return md_fail(err, MD_BAD_INPUT, "%s is not the libplumedKernel.so of PLUMED 2.5 or later",
                       named ? path : "libplumedKernel.so");
    plumed->object = plumed->table->create();
    return plumed->object ? MD_OK : md_out_of_memory(err);
}

typedef struct {
    md_error *err;
    bool failed;
} outcome;

/* The message becomes one line, without the places in PLUMED's sources, which are lines in brackets. */
static void note_exception(void *context, int code, const char *message, const void *details)
{
    outcome *result = context;
    char text[sizeof result->err->message];
    size_t length = 0;
    (void)details;
    if (!code || result->failed)
        return;
    for (const char *c = message ? message : ""; *c && length + 1 < sizeof text; c++) {
        const char *end = strchrnul(c, '\n');
        if (*c == '(' && (c == message || c[-1] == '\n') && *end)
            c = end;
        if (!isspace((unsigned char)*c))
            text[length++] = *c;
        else if (length && text[length - 1] != ' ')
            text[length++] = ' ';
    }
    length -= length && text[length - 1] == ' ';
    md_error_set(result->err, "PLUMED: %.*s", (int)length, text);
    result->failed = true;
}

md_status md_plumed_command(const md_plumed_instance *plumed, const char *name, const void *value,
                            md_error *err)
{
    outcome result = {err, false};
    plumed->table->command(plumed->object, name, value, (exception_handler){&result, note_exception});
    return result.failed ? MD_BAD_INPUT : MD_OK;
}

void md_plumed_close(md_plumed_instance *plumed)
{
    if (plumed->object)
        plumed->table->finalize(plumed->object);
    *plumed = (md_plumed_instance){0};
}
