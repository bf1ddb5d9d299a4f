#include "api/call.h"

#include "cli/options.h"
#include "dialect/spelling.h"

#include <math.h>
#include <string.h>

_Static_assert((int)ANYMD_OK == (int)MD_OK && (int)ANYMD_FAILED == (int)MD_FAILED &&
                   (int)ANYMD_BAD_INPUT == (int)MD_BAD_INPUT,
               "statuses pass through unchanged");

md_error *api_error(void)
{
    static _Thread_local md_error last;
    return &last;
}

const char *anymd_message(void)
{
    return api_error()->message;
}

static md_status copy_words(api_words *copy, const char *const *words, const char *further, md_error *err)
{
    static const char shared[] =
        "--device --threads --precision --exact-mesh --seed --schedule --back-end --lanes";
    for (; words && *words; words++) {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(*words, "="), *words);
        if (strncmp(name, "--", 2) == 0 && md_place_among(shared, name) < 0 &&
            md_place_among(further, name) < 0)
            return md_fail(err, MD_BAD_INPUT, "%s is not an option of this call", name);
        MD_TRY(md_list_push(copy, err, (char *)*words));
    }
    return MD_OK;
}

md_status api_take_options(md_job_options *options, const char *const *words, const char *further,
                           api_words *rest, md_error *err)
{
    api_words own = {0}, *copy = rest ? rest : &own;
    md_status status = copy_words(copy, words, further, err);
    int count = (int)copy->count;
    if (status == MD_OK)
        status = md_take_options(options, &count, copy->at, err);
    copy->count = count;
    if (status == MD_OK && own.at && count)
        status = md_fail(err, MD_BAD_INPUT, "\"%s\" is not an option", own.at[0]);
    md_list_free(&own);
    return status;
}

md_status api_read_cell(md_cell *cell, const double *edges, md_error *err)
{
    memcpy(cell->edge, edges ? edges : (const double[9]){0}, sizeof cell->edge);
    for (int e = 0; e < 3; e++) {
        const double length = md_vec_length(cell->edge[e]);
        if (!isfinite(length))
            return md_fail(err, MD_BAD_INPUT, "an edge of the cell is not a number");
        if (length > 0 && e > md_cell_periodic_edges(cell))
            return md_fail(err, MD_BAD_INPUT, "the cell's periodic edges must come before its zero ones");
    }
    return MD_OK;
}
