/* pair_list.c: the public face of engine/particle_list.h. */
#include "anymd/pair_list.h"

#include "api/call.h"
#include "engine/particle_list.h"

struct anymd_pair_list {
    md_particle_list own;
};

static md_status create(anymd_pair_list **out, size_t particles, double cutoff, double skin,
                        const char *const *words, md_error *err)
{
    API_NEED(out, err);
    *out = NULL;
    md_job_options options = {0};
    MD_TRY(api_take_options(&options, words, "", NULL, err));
    anymd_pair_list *list = calloc(1, sizeof *list);
    if (!list)
        return md_out_of_memory(err);
    const md_status status =
        md_particle_list_create(&list->own, particles, cutoff, skin, &options.engine, err);
    if (status == MD_OK)
        *out = list;
    else
        anymd_pair_list_destroy(list);
    return status;
}

anymd_status anymd_pair_list_create(anymd_pair_list **out, size_t particles, double cutoff, double skin,
                                    const char *const *options)
{
    return api_result(create(out, particles, cutoff, skin, options, api_error()));
}

static md_status update(anymd_pair_list *list, const double *position, const double *edges, anymd_rows *rows,
                        md_error *err)
{
    API_NEED(rows, err);
    *rows = (anymd_rows){0};
    API_NEED(list, err);
    API_NEED(position, err);
    md_cell cell = {0};
    MD_TRY(api_read_cell(&cell, edges, err));
    MD_TRY(md_particle_list_update(&list->own, (const md_vec *)position, &cell, err));
    *rows = list->own.rows;
    return MD_OK;
}

anymd_status anymd_pair_list_update(anymd_pair_list *list, const double *position, const double *cell,
                                    anymd_rows *rows)
{
    return api_result(update(list, position, cell, rows, api_error()));
}

const char *anymd_pair_list_device(const anymd_pair_list *list)
{
    return list ? list->own.memory.device.name : "";
}

void anymd_pair_list_destroy(anymd_pair_list *list)
{
    if (list)
        md_particle_list_free(&list->own);
    free(list);
}
