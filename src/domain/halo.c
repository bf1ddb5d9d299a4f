#include "domain/halo.h"

#include "domain/moves.h"
#include "model/map.h"

#include <string.h>

enum { VECTOR_WORDS = sizeof(md_vec) / sizeof(uint32_t) };

/* Sends each rank its run of items, and takes its run of the others. */
static void trade(md_halo *halo, md_traffic *traffic, size_t item_size, const char *out,
                  const int32_t *first_out, char *in, const int32_t *first_in)
{
    for (int r = 0; r < halo->link->count; r++)
        md_link_receive(traffic, r, MD_TAG_HALO, in + first_in[r] * item_size,
                        (first_in[r + 1] - first_in[r]) * item_size);
    for (int r = 0; r < halo->link->count; r++)
        md_link_send(halo->link, traffic, r, MD_TAG_HALO, out + first_out[r] * item_size,
                     (first_out[r + 1] - first_out[r]) * item_size);
    md_link_await(halo->link, traffic);
}

static void weigh_groups(md_halo *halo, const md_portion *portion, const int32_t *exports)
{
    int32_t *copies = md_link_scratch(halo->link, (size_t)halo->own_atoms, sizeof *copies);
    for (int32_t k = 0; k < halo->first_export[halo->link->count]; k++)
        copies[exports[k]]++;
    halo->weight = md_link_scratch(halo->link, (size_t)halo->groups, sizeof *halo->weight);
    for (int32_t g = 0; g < halo->groups; g++) {
        const int32_t first = portion->groups.at[g].x;
        halo->weight[g] = (md_hash(1, (uint64_t)portion->whole_number.at[first]) | 1) *
                          (uint64_t)(g < halo->own_groups ? copies[first] : -1);
    }
    free(copies);
}

void md_halo_create(md_halo *halo, md_link *link, md_memory *memory, const md_portion *portion)
{
    const size_t ranks = (size_t)link->count, row = (ranks + 1) * sizeof(int32_t);
    *halo = (md_halo){link,
                      memory,
                      portion->own_atoms,
                      memcpy(md_link_scratch(link, 1, row), portion->first_halo.at, row),
                      md_link_scratch(link, 1, row),
                      .own_groups = portion->own_groups,
                      .groups = (int32_t)portion->groups.count,
                      .rows = md_link_scratch(link, portion->rows.count, sizeof(md_int2))};
    memcpy(halo->rows, portion->rows.at, portion->rows.count * sizeof(md_int2));

    md_traffic traffic = {0};
    int32_t *all = md_link_scratch(link, ranks, row);
    memcpy(all + link->rank * (ranks + 1), halo->first_copy, row);
    md_link_share(link, &traffic, all, row);
    md_link_await(link, &traffic);
    for (size_t r = 0; r < ranks; r++) {
        const int32_t *first = all + r * (ranks + 1) + link->rank;
        halo->first_export[r + 1] = halo->first_export[r] + first[1] - first[0];
    }
    free(all);

    const size_t exported = (size_t)halo->first_export[ranks];
    int32_t *exports = md_link_scratch(link, exported, sizeof *exports);
    trade(halo, &traffic, sizeof *exports, (const char *)portion->places.at, halo->first_copy,
          (char *)exports, halo->first_export);
    weigh_groups(halo, portion, exports);
    halo->exports = md_memory_copy(memory, exports, exported, sizeof *exports);
    free(exports);
    halo->copy_box = md_box_new(link, memory, portion->places.count * sizeof(md_vec));
    halo->export_box = md_box_new(link, memory, exported * sizeof(md_vec));
}

void md_halo_free(md_halo *halo)
{
    if (!halo->link)
        return;
    md_box_free(&halo->copy_box, halo->memory);
    md_box_free(&halo->export_box, halo->memory);
    free(halo->first_copy);
    free(halo->first_export);
    free(halo->rows);
    free(halo->weight);
    *halo = (md_halo){0};
}

void md_halo_copy(md_halo *halo, GLOBAL md_vec *vectors, md_traffic *traffic)
{
    const int32_t exported = halo->first_export[halo->link->count],
                  copies = halo->first_copy[halo->link->count];
    md_run_move(halo->memory, (md_move){MD_MOVE_COPY, exported, VECTOR_WORDS, halo->export_box.device,
                                        vectors, VECTOR_WORDS, VECTOR_WORDS, .from_row = halo->exports});
    md_box_to_host(&halo->export_box, halo->memory, exported * sizeof(md_vec));
    const md_box in = {(char *)(vectors + halo->own_atoms), .host = halo->copy_box.host};
    const bool direct = md_box_is_one(&halo->copy_box);
    trade(halo, traffic, sizeof(md_vec), halo->export_box.host, halo->first_export,
          direct ? in.device : in.host, halo->first_copy);
    if (!direct)
        md_box_to_device(&in, halo->memory, copies * sizeof(md_vec));
}

void md_halo_return(md_halo *halo, const md_atom_view *atoms, bool wide, md_traffic *traffic)
{
    const int ranks = halo->link->count;
    const int32_t *first = halo->first_export, copies = halo->first_copy[ranks];
    const size_t size = 3 * (wide ? sizeof(int64_t) : halo->memory->real_size);
    void *force = wide ? (void *)atoms->wide_force : atoms->force;
    md_run_move(halo->memory, (md_move){MD_MOVE_TAKE_FORCES, copies, 3, halo->copy_box.device, force,
                                        .slot = atoms->slot + halo->own_atoms, .wide = wide});
    md_box_to_host(&halo->copy_box, halo->memory, copies * size);
    trade(halo, traffic, size, halo->copy_box.host, halo->first_copy, halo->export_box.host, first);
    md_box_to_device(&halo->export_box, halo->memory, first[ranks] * size);
    for (int r = 0; r < ranks; r++)
        md_run_move(halo->memory,
                    (md_move){MD_MOVE_ADD_FORCES, first[r + 1] - first[r], 3, force,
                              halo->export_box.device + first[r] * size, .to_row = halo->exports + first[r],
                              .slot = atoms->slot, .wide = wide});
}

md_sort_check md_halo_check(const md_halo *halo, const md_list_view *list)
{
    md_sort_check check = {0};
    md_int4 *node = md_link_scratch(halo->link, (size_t)halo->groups, sizeof *node);
    md_memory_read(halo->memory, node, list->node, halo->groups * sizeof *node);
    for (int32_t g = 0; g < halo->groups; g++) {
        const int32_t column = node[g].w / (list->cells[2] + 1);
        check.checksum += halo->weight[g] * (uint64_t)column;
        if (g >= halo->own_groups)
            continue;
        const int32_t ahead = column / list->cells[1] - halo->rows[g].x;
        check.strayed |= ahead + (ahead < 0 ? list->cells[0] : 0) > halo->rows[g].y;
    }
    free(node);
    return check;
}
