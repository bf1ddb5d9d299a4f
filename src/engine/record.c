#include "engine/record.h"

#include "model/fields.h"

#include <string.h>

enum { FIXED_LAYOUT = 1, NAMED_LAYOUT = 2 };

/* Every layout begins with this. */
typedef struct {
    uint64_t layout, size;
} opening;

#define KEPT(member) MD_PLAIN(md_record, member)

static const md_schema schema = MD_SCHEMA(
    md_record, KEPT(version), KEPT(device), KEPT(double_precision), KEPT(exact_mesh), KEPT(lanes),
    KEPT(system), KEPT(protocol), KEPT(list_shape), KEPT(timestep), KEPT(pair_interval), KEPT(mesh_interval),
    KEPT(cycle_origin), KEPT(staggered), KEPT(has_velocities), KEPT(state_hash), KEPT(planned_cell),
    KEPT(fitted_cell), KEPT(sorted_cell), KEPT(planned_slow_steps), KEPT(mesh_ordered), KEPT(mesh_tightening),
    KEPT(distant), KEPT(list), KEPT(list_ready), KEPT(list_ran_out), KEPT(reach), KEPT(largest_force),
    KEPT(largest_force_atom), KEPT(held), KEPT(at_rest), KEPT(minimising), KEPT(fixed_push), KEPT(slow),
    KEPT(descent), MD_STRUCT(md_record, measurement, md_measurement_schema));

md_status md_record_begin(md_packed *detail, const md_record *record, md_error *err)
{
    MD_TRY(md_list_reserve(detail, sizeof(opening), err));
    detail->count = sizeof(opening);
    return md_pack(detail, "engine", &schema, record, err);
}

/* What follows the head is read in place, and must be aligned. */
static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

md_status md_record_end(md_packed *detail, md_error *err)
{
    const size_t size = detail->count;
    MD_TRY(md_list_reserve(detail, padded(size), err));
    memcpy(detail->at, &(opening){NAMED_LAYOUT, size}, sizeof(opening));
    memset(detail->at + size, 0, padded(size) - size);
    detail->count = padded(size);
    return MD_OK;
}

/* Release 0.1.0 stored a struct, of which this beginning is still of use. */
static bool read_fixed_layout(const char *head, size_t size, md_record *record)
{
    struct {
        opening opening;
        char version[16], device[160];
        int64_t double_precision, exact_mesh, lanes;
        uint64_t system, protocol, list_shape;
        double timestep;
        int64_t pair_interval, mesh_interval, cycle_origin, staggered, has_velocities;
    } old;
    if (size < sizeof old)
        return false;
    memcpy(&old, head, sizeof old);
    record->timestep = old.timestep;
    record->pair_interval = old.pair_interval, record->mesh_interval = old.mesh_interval;
    record->cycle_origin = old.cycle_origin;
    record->staggered = old.staggered, record->has_velocities = old.has_velocities;
    return true;
}

size_t md_record_read(const char *detail, size_t size, md_record *record, const char **entries,
                      size_t *entry_bytes)
{
    opening head;
    memset(record, 0, sizeof *record);
    *entries = NULL, *entry_bytes = 0;
    if (size < sizeof head)
        return 0;
    memcpy(&head, detail, sizeof head);
    if (head.size < sizeof head || head.size > size || padded(head.size) > size)
        return 0;
    if (head.layout == FIXED_LAYOUT)
        return read_fixed_layout(detail, head.size, record) ? padded(head.size) : 0;
    if (head.layout != NAMED_LAYOUT)
        return 0;
    *entries = detail + sizeof head, *entry_bytes = head.size - sizeof head;
    return md_unpack(*entries, *entry_bytes, "engine", &schema, record) ? padded(head.size) : 0;
}
