/* The public pair list against all pairs, on every kind of device and for data that are not molecules. */
#include "anymd/pair_list.h"

#include "offload/memory.h"
#include "support/library.h"
#include "support/random_system.h"

#include <math.h>

enum { MOST = 700 };

static const char *const targets[][5] = {
    {"--device", "host", "--threads", "2"},
#ifdef ANYMD_TEST_DEVICES
    {"--device", "host", "--lanes", "32"},
    {"--device", "host", "--lanes", "64"},
    {"--device", "0", "--threads", "2"},
#endif
};
enum { TARGETS = sizeof targets / sizeof *targets };

static md_vec position[MOST];

static void *copy_to_host(const anymd_rows *rows, const void *array, size_t bytes)
{
    md_memory memory = {.device = {.number = rows->device, .host = rows->on_host}};
    void *copy = zeroed(bytes + 1, 1);
    md_memory_read(&memory, copy, array, bytes);
    return copy;
}

/* Each row ascends, holds all that is within `cutoff`, and nothing beyond `farthest`. */
static void assert_complete(const anymd_rows *rows, int n, const md_cell *cell, double cutoff,
                            double farthest)
{
    int64_t *first = copy_to_host(rows, rows->first, (n + 1) * sizeof *first);
    int32_t *partner = copy_to_host(rows, rows->partner, first[n] * sizeof *partner);
    anymd_rows here = *rows;
    here.position = copy_to_host(rows, rows->position, n * sizeof(md_vec));
    assert_int_equal(2 * rows->pairs, first[n]);
    md_vec dual[3];
    md_cell_dual(cell, dual);
    for (int i = 0; i < n; i++) {
        int64_t k = first[i];
        for (int j = 0; j < n; j++) {
            const md_vec d = md_cell_reduce(cell, dual, md_vec_sub(position[i], position[j]));
            const bool listed = k < first[i + 1] && partner[k] == j;
            if (listed ? j == i || md_vec_length(d) > farthest * (1 + 1e-6)
                       : j != i && md_vec_length(d) <= cutoff)
                fail_at(__FILE__, __LINE__, "pair %d, %d is wrongly %s", i, j, listed ? "listed" : "missing");
            md_vec found;
            if (listed) {
                anymd_separation(&here, i, j, found.at);
                assert_near(md_vec_length(md_vec_sub(found, d)), 0, 1e-6 * cutoff);
            }
            k += listed;
        }
        assert_int_equal(k, first[i + 1]);
    }
    free(first);
    free(partner);
    free((void *)here.position);
}

static void check_fresh_list(int n, const md_cell *cell, double cutoff, int target)
{
    anymd_pair_list *list;
    anymd_rows rows;
    assert_done(anymd_pair_list_create(&list, n, cutoff, 0, targets[target % TARGETS]));
    assert_done(anymd_pair_list_update(list, position->at, cell->edge->at, &rows));
    assert_complete(&rows, n, cell, cutoff, cutoff);
    anymd_pair_list_destroy(list);
}

static md_vec random_within(random_stream *random, double x, double y, double z)
{
    const double at[3] = {random_between(random, 0, x), random_between(random, 0, y),
                          random_between(random, 0, z)};
    return md_vec_of(at[0], at[1], at[2]);
}

static void any_cell_and_unit_is_complete(void **unused)
{
    (void)unused;
    for (unsigned seed = 0; seed < 40; seed++) {
        describe_case("seed %u", seed);
        random_stream random = random_seeded(seed);
        const double cutoff = pow(10, random_between(&random, -20, 20));
        double width[3];
        for (int e = 0; e < 3; e++)
            width[e] = cutoff * (2.05 + fmax(0, random_between(&random, -3, seed % 5 ? 6 : 300)));
        const md_cell cell = random_cell(&random, (int)seed % 4, width, seed % 3);
        const int n = seed < 10 ? (int)seed + 1 : 400;
        const double extent = cutoff * random_between(&random, 1, 9);
        for (int p = 0; p < n; p++)
            position[p] =
                md_vec_step(random_within(&random, extent, extent, extent), p % 7 - 3, cell.edge[p % 3]);
        check_fresh_list(n, &cell, cutoff, (int)seed / 4);
    }
}

static md_vec awkward_position(random_stream *random, int shape, int p)
{
    const int blob = p % 10, node[3] = {p % 9, p / 9 % 9, p / 81};
    switch (shape) {
    case 0: /* a block, far from the origin, and spray */
        return md_vec_add(md_vec_of(1e8, 0, 0),
                          p % 10 ? random_within(random, 5, 5, 5) : random_within(random, 1e7, 1e7, 1e7));
    case 1: /* a dense knot in a thin gas */
        return p % 2 ? random_within(random, 0.01, 0.01, 0.01) : random_within(random, 12, 12, 12);
    case 2: /* distant blobs */
        return md_vec_step(random_within(random, 2, 2, 2), blob * blob, md_vec_of(1000, -777, 31));
    case 3: /* a plane */
        return random_within(random, 15, 15, 0);
    case 4: /* a line */
        return md_vec_of(0.2 * p, 0.2 * p, 0.2 * p);
    case 5: /* pairs exactly at the cutoff */
        return md_vec_of(node[0], node[1], node[2]);
    default: /* one point */
        return md_vec_of(1, 2, 3);
    }
}

static void uneven_clouds_are_complete(void **unused)
{
    (void)unused;
    random_stream random = random_seeded(1);
    for (int shape = 0; shape < 7; shape++)
        for (int target = 0; target < TARGETS; target++) {
            describe_case("shape %d, target %d", shape, target);
            for (int p = 0; p < MOST; p++)
                position[p] = awkward_position(&random, shape, p);
            check_fresh_list(MOST, &(md_cell){0}, 1, target);
        }
}

static void the_list_follows_the_particles_and_the_cell(void **unused)
{
    (void)unused;
    enum { N = 300, UPDATES = 30 };
    for (int target = 0; target < TARGETS; target++) {
        random_stream random = random_seeded(2);
        md_cell cell = random_cell(&random, 2, (double[]){6, 7, 8}, true);
        anymd_pair_list *list;
        anymd_rows rows;
        assert_done(anymd_pair_list_create(&list, N, 1, 0.3, targets[target]));
        for (int p = 0; p < N; p++)
            position[p] = random_within(&random, 6, 6, 4);
        for (int update = 0; update < UPDATES; update++) {
            for (int p = 0; p < N; p++)
                position[p].at[p % 3] += p % 2 ? 0.04 : -0.04;
            position[update] = md_vec_add(position[update], cell.edge[0]);
            cell.edge[1] = md_vec_scale(update == UPDATES / 2 + 2 ? 0.6 : 1, cell.edge[1]);
            assert_done(anymd_pair_list_update(list, position->at, cell.edge->at, &rows));
            assert_complete(&rows, N, &cell, 1, 1.6);
        }
        assert_in_range(rows.builds, UPDATES / 4, UPDATES / 3);
        anymd_pair_list_destroy(list);
    }
}

static void bad_arguments_are_refused(void **unused)
{
    (void)unused;
    anymd_pair_list *list;
    anymd_rows rows;
    assert_refused(anymd_pair_list_create(NULL, 2, 1, 0, NULL), "NULL");
    assert_refused(anymd_pair_list_create(&list, 0, 1, 0, NULL), "particles");
    assert_refused(anymd_pair_list_create(&list, SIZE_MAX, 1, 0, NULL), "particles");
    assert_refused(anymd_pair_list_create(&list, 2, NAN, 0, NULL), "cutoff");
    assert_refused(anymd_pair_list_create(&list, 2, 1, -1, NULL), "skin");
    assert_refused(anymd_pair_list_create(&list, 2, 1, 0, (const char *[]){"gpu", NULL}), "not an option");
    assert_null(list);

    double two[6] = {0, 0, 0, NAN, 0, 0};
    assert_done(anymd_pair_list_create(&list, 2, 1, 0.1, targets[0]));
    assert_refused(anymd_pair_list_update(list, NULL, NULL, &rows), "position");
    assert_refused(anymd_pair_list_update(list, two, NULL, &rows), "particle 1");
    two[3] = 0.5;
    assert_refused(anymd_pair_list_update(list, two, (double[9]){2}, &rows), "too long");
    assert_refused(anymd_pair_list_update(list, two, (double[9]){9, 0, 0, 9}, &rows), "too long");
    assert_refused(anymd_pair_list_update(list, two, (double[9]){[4] = 9}, &rows), "periodic edges");
    assert_int_equal(rows.particles, 0);
    assert_done(anymd_pair_list_update(list, two, NULL, &rows));
    assert_int_equal(rows.pairs, 1);
    anymd_pair_list_destroy(list);

    enum { CROWD = 50000 };
    double *crowd = zeroed(CROWD, sizeof(md_vec));
    assert_done(anymd_pair_list_create(&list, CROWD, 1, 0, targets[0]));
    assert_refused(anymd_pair_list_update(list, crowd, NULL, &rows), "shorter cutoff");
    anymd_pair_list_destroy(list);
    free(crowd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cell_and_unit_is_complete),
        cmocka_unit_test(uneven_clouds_are_complete),
        cmocka_unit_test(the_list_follows_the_particles_and_the_cell),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
