#include "pairlist/rows.h"

#include "pairlist/fold.h"

typedef struct {
    anymd_rows rows;
    md_list_view list;
    const float (*folded)[4]; /* by slot */
    int32_t lanes;
    double reach2;
    const int32_t *input;

    /* By slot. */
    int32_t *particle;
    double (*position)[3];
    int32_t *found, *found_by; /* partners in the slot's own list, and those that have it in theirs */

    uint8_t *hits; /* by entry: a bit for each of the cluster's particles that is a partner */
} conversion;

_Static_assert(MD_CLUSTER <= 8, "an entry's hits are one byte");

typedef enum { GATHER_SLOTS, TEST_CLUSTERS, FILL_CLUSTERS, SORT_ROWS } pass;

static void gather_slot(const conversion *c, int slot)
{
    const int atom = c->list.slot_atom[slot], particle = c->particle[slot] = atom < 0 ? -1 : c->input[atom];
    for (int k = 0; k < 3 && atom >= 0; k++)
        c->position[slot][k] = c->rows.position[3 * (int64_t)particle + k];
}

static int64_t first_entry(const conversion *c, int cluster)
{
    return (int64_t)cluster * c->list.row_length + c->list.head[cluster].start;
}

static int entry_count(const conversion *c, int cluster)
{
    return c->list.head[cluster].waves * c->lanes;
}

/* An atom may be listed at several images, of which the folded distance keeps one. It also drops padding. */
static unsigned near_when_folded(const conversion *c, int cluster, uint32_t entry)
{
    const int slot = (int)(entry & MD_SLOT_MASK), image = (int)(entry >> MD_IMAGE_SHIFT);
    const float *shift = (const float *)c->list.shift + (ptrdiff_t)4 * image, *at = c->folded[slot];
    const float x = at[0] + shift[0], y = at[1] + shift[1], z = at[2] + shift[2];
    unsigned near = 0;
    for (int i = 0; i < MD_CLUSTER; i++) {
        const float *own = c->folded[cluster * MD_CLUSTER + i];
        const float dx = own[0] - x, dy = own[1] - y, dz = own[2] - z;
        near |= (unsigned)(dx * dx + dy * dy + dz * dz < (float)(MD_FOLDED_CUTOFF * MD_FOLDED_CUTOFF)) << i;
    }
    const bool itself = slot / MD_CLUSTER == cluster && image == MD_HOME_IMAGE;
    return itself ? near & ((1U << slot % MD_CLUSTER) - 1) : near;
}

static void test_cluster(const conversion *c, int cluster)
{
    const int64_t first = first_entry(c, cluster), end = first + entry_count(c, cluster);
    for (int64_t k = first; k < end; k++) {
        const int slot = c->list.entries[k] & MD_SLOT_MASK;
        unsigned hits = 0;
        int count = 0;
        for (unsigned near = near_when_folded(c, cluster, c->list.entries[k]); near; near &= near - 1) {
            const int i = __builtin_ctz(near), own = cluster * MD_CLUSTER + i;
            double d[3];
            const int hit = anymd_difference(&c->rows, c->position[own], c->position[slot], d) <= c->reach2;
            hits |= (unsigned)hit << i;
            count += hit;
            c->found[own] += hit;
        }
        c->hits[k] = (uint8_t)hits;
        if (count) {
#pragma omp atomic
            c->found_by[slot] += count;
        }
    }
}

/* A row fills from the front with what its own cluster found, and from the back with the rest. */
static void fill_cluster(const conversion *c, int cluster)
{
    const int64_t first = first_entry(c, cluster), end = first + entry_count(c, cluster);
    int32_t *partner = (int32_t *)c->rows.partner;
    for (int64_t k = first; k < end; k++) {
        unsigned hits = c->hits[k];
        if (!hits)
            continue;
        const int slot = c->list.entries[k] & MD_SLOT_MASK, other = c->particle[slot];
        const int count = __builtin_popcount(hits);
        int left;
#pragma omp atomic capture
        left = c->found_by[slot] -= count;
        for (int64_t place = c->rows.first[other + 1] - left; hits; hits &= hits - 1) {
            const int own = cluster * MD_CLUSTER + __builtin_ctz(hits);
            partner[--place] = c->particle[own];
            partner[c->rows.first[c->particle[own]] + --c->found[own]] = other;
        }
    }
}

/* Shell's sort, which needs no room of its own. */
static void sort_row(const conversion *c, int particle)
{
    int32_t *row = (int32_t *)c->rows.partner + c->rows.first[particle];
    const int length = (int)(c->rows.first[particle + 1] - c->rows.first[particle]);
    for (int gap = length; gap > 1;) {
        gap = gap / 5 | 1;
        for (int k = gap; k < length; k++) {
            const int32_t value = row[k];
            int place = k;
            for (; place >= gap && row[place - gap] > value; place -= gap)
                row[place] = row[place - gap];
            row[place] = value;
        }
    }
}

static void do_item(const conversion *c, pass which, int item)
{
    if (which == GATHER_SLOTS)
        gather_slot(c, item);
    else if (which == TEST_CLUSTERS)
        test_cluster(c, item);
    else if (which == FILL_CLUSTERS)
        fill_cluster(c, item);
    else
        sort_row(c, item);
}

static void run_pass(const md_memory *memory, const conversion *c, pass which, int items)
{
    if (memory->failure)
        return;
    if (memory->device.host) {
#pragma omp parallel for num_threads(memory->device.teams) schedule(dynamic, 64)
        for (int item = 0; item < items; item++)
            do_item(c, which, item);
        return;
    }
#pragma omp target teams distribute parallel for device(memory->device.number) map(to : c[ : 1])
    for (int item = 0; item < items; item++)
        do_item(c, which, item);
}

static void make_room(conversion *c, md_memory *memory, size_t slots)
{
    const size_t particles = c->rows.particles;
    int32_t *words = md_memory_scratch(memory, 3 * slots, sizeof *words);
    int64_t *first = md_memory_scratch(memory, particles + 1, sizeof *first);
    md_memory_read(memory, words, c->particle, 3 * slots * sizeof *words);
    if (words && first && !memory->failure) {
        for (size_t s = 0; s < slots; s++)
            if (words[s] >= 0)
                first[words[s] + 1] = words[slots + s] + words[2 * slots + s];
        for (size_t p = 0; p < particles; p++)
            first[p + 1] += first[p];
        c->rows.pairs = first[particles] / 2;
        c->rows.first = md_memory_copy(memory, first, particles + 1, sizeof *first);
        c->rows.partner = md_memory_new(memory, first[particles], sizeof *c->rows.partner);
    }
    free(words);
    free(first);
}

md_status md_rows_build(anymd_rows *rows, md_memory *memory, const md_row_source *source, double reach,
                        md_error *err)
{
    const size_t slots = source->slots, clusters = slots / MD_CLUSTER;
    md_memory_release(memory, rows->first);
    md_memory_release(memory, rows->partner);
    rows->first = NULL, rows->partner = NULL;
    conversion c = {.rows = *rows,
                    .list = *source->list,
                    .folded = (const float(*)[4])source->atoms->slot_xq,
                    .lanes = memory->shape.lanes,
                    .reach2 = reach * reach * (1 + 1e-9), /* a kernel may round otherwise */
                    .input = md_memory_copy(memory, source->input, rows->particles, sizeof *c.input),
                    .particle = md_memory_new(memory, 3 * slots, sizeof *c.particle),
                    .position = md_memory_new(memory, slots, sizeof *c.position),
                    .hits = md_memory_new(memory, clusters, source->list->row_length)};
    MD_TRY(md_memory_status(memory, err));
    c.found = c.particle + slots, c.found_by = c.found + slots;
    run_pass(memory, &c, GATHER_SLOTS, (int)slots);
    run_pass(memory, &c, TEST_CLUSTERS, (int)clusters);
    make_room(&c, memory, slots);
    run_pass(memory, &c, FILL_CLUSTERS, (int)clusters);
    run_pass(memory, &c, SORT_ROWS, rows->particles);
    *rows = c.rows;
    const void *const scratch[] = {c.input, c.particle, c.position, c.hits};
    for (size_t i = 0; i < sizeof scratch / sizeof *scratch; i++)
        md_memory_release(memory, scratch[i]);
    return md_memory_status(memory, err);
}
