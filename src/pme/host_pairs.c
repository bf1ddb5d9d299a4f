#include "pme/host_sum.h"

#include "pme/polynomial.h"

#include <math.h>

enum { INTERVALS_TO_CUTOFF = 512, BATCH = 256 };

/* Cubics in r^2, with a knot at the cutoff, where the difference may jump. */
typedef struct {
    double per_step, reach2;
    double (*cubic)[4];
} difference_table;

/* By r^2. */
static md_knot smooth_part(const md_mesh_plan *plan, double r2)
{
    const double scale = 2 / (plan->cutoff * plan->cutoff), t = scale * r2 - 1;
    return (md_knot){md_polynomial_value(plan->smooth, plan->smooth_degree, t),
                     scale * md_polynomial_slope(plan->smooth, plan->smooth_degree, t)};
}

static md_knot difference_at(const md_mesh_plan *plan, const md_mesh_plan *other, bool inside, double r2)
{
    const md_knot kept = smooth_part(other, r2),
                  taken = inside ? smooth_part(plan, r2) : (md_knot){1 / sqrt(r2), -0.5 / (r2 * sqrt(r2))};
    return (md_knot){kept.value - taken.value, kept.slope - taken.slope};
}

static difference_table tabulate(const md_mesh_plan *plan, const md_mesh_plan *other)
{
    const double step = plan->cutoff * plan->cutoff / INTERVALS_TO_CUTOFF,
                 reach2 = other->cutoff * other->cutoff;
    const int intervals = (int)(reach2 / step) + 2;
    const difference_table table = {1 / step, reach2, malloc(intervals * sizeof *table.cubic)};
    for (int n = 0; table.cubic && n < intervals; n++) {
        const bool inside = n < INTERVALS_TO_CUTOFF;
        md_hermite_cubic(difference_at(plan, other, inside, n * step),
                         difference_at(plan, other, inside, (n + 1) * step), step, table.cubic[n]);
    }
    return table;
}

/* For a unit charge. */
typedef struct {
    double potential;
    md_vec field;
    double xx, xy, xz, yy, yz, zz;
} surroundings;

/* Partners in range wait here, so that neither the search nor the sum has a branch to mispredict. */
typedef struct {
    int count;
    md_point_charge partner[BATCH]; /* positions are those of the centre, seen from the partner */
} batch;

static void add_batch(const difference_table *table, batch *waiting, surroundings *sum)
{
    surroundings s = *sum;
    for (int k = 0; k < waiting->count; k++) {
        const md_vec d = waiting->partner[k].position;
        const double charge = waiting->partner[k].charge, place = md_vec_dot(d, d) * table->per_step;
        const int interval = (int)place;
        const double *c = table->cubic[interval], t = place - interval;
        const double high = c[3] * t + c[2], middle = high * t + c[1];
        const md_vec push = md_vec_scale(-2 * table->per_step * charge * ((c[3] * t + high) * t + middle), d);
        s.potential += charge * (middle * t + c[0]);
        s.field = md_vec_add(s.field, push);
        s.xx += push.x * d.x, s.xy += push.x * d.y, s.xz += push.x * d.z;
        s.yy += push.y * d.y, s.yz += push.y * d.z, s.zz += push.z * d.z;
    }
    *sum = s;
    waiting->count = 0;
}

static void search_run(const difference_table *table, const md_point_charge *from, const md_point_charge *to,
                       md_vec centre, batch *waiting, surroundings *sum)
{
    const double reach2 = table->reach2;
    int count = waiting->count;
    for (const md_point_charge *other = from; other < to; other++) {
        const md_vec d = md_vec_sub(centre, other->position);
        waiting->partner[count] = (md_point_charge){d, other->charge};
        count += md_vec_dot(d, d) < reach2;
        if (count == BATCH) {
            waiting->count = count;
            add_batch(table, waiting, sum);
            count = 0;
        }
    }
    waiting->count = count;
}

/* Which periodic image an unwrapped bin lies in. */
static int image_of(int bin, int bins)
{
    return bin >= 0 ? bin / bins : -1 - (-1 - bin) / bins;
}

/* Every image of every charge in range counts, that at the centre too: it gives the self term. */
static surroundings look_around(const difference_table *table, const md_charges *charges, md_vec centre)
{
    const int *bins = charges->bins;
    const md_vec *edge = charges->cell.edge;
    int low[3], high[3];
    for (int d = 0; d < 3; d++) {
        const double share = md_vec_dot(charges->dual[d], centre),
                     reach = charges->reach * md_vec_length(charges->dual[d]);
        low[d] = (int)floor((share - reach) * bins[d]), high[d] = (int)floor((share + reach) * bins[d]);
    }
    surroundings sum = {0};
    batch waiting;
    waiting.count = 0;
    const int low_image = image_of(low[2], bins[2]), high_image = image_of(high[2], bins[2]);
    for (int x = low[0]; x <= high[0]; x++)
        for (int y = low[1]; y <= high[1]; y++) {
            const int a = image_of(x, bins[0]), b = image_of(y, bins[1]);
            const int32_t *column =
                charges->first + ((size_t)(x - a * bins[0]) * bins[1] + (y - b * bins[1])) * bins[2];
            const md_vec shifted = md_vec_step(md_vec_step(centre, -a, edge[0]), -b, edge[1]);
            for (int c = low_image; c <= high_image; c++)
                search_run(table, charges->at + column[c == low_image ? low[2] - c * bins[2] : 0],
                           charges->at + column[c == high_image ? high[2] + 1 - c * bins[2] : bins[2]],
                           md_vec_step(shifted, -c, edge[2]), &waiting, &sum);
        }
    add_batch(table, &waiting, &sum);
    return sum;
}

static md_coulomb_totals sum_column(const difference_table *table, const md_charges *charges, int column,
                                    md_vec *force)
{
    md_coulomb_totals totals = {0};
    for (int32_t i = md_charges_column(charges, 0, column); i < md_charges_column(charges, 0, column + 1);
         i++) {
        const surroundings s = look_around(table, charges, charges->at[i].position);
        const md_coulomb_totals own = {s.potential,
                                       {{{s.xx, s.xy, s.xz}, {s.xy, s.yy, s.yz}, {s.xz, s.yz, s.zz}}}};
        md_coulomb_totals_add(&totals, charges->at[i].charge / 2, &own);
        force[i] = md_vec_step(force[i], charges->at[i].charge, s.field);
    }
    return totals;
}

md_status md_host_pair_difference(const md_mesh_plan *plan, const md_mesh_plan *other,
                                  const md_charges *charges, md_coulomb_totals *totals, md_vec *force,
                                  md_error *err)
{
    const int columns = charges->bins[0] * charges->bins[1];
    const difference_table table = tabulate(plan, other);
    md_coulomb_totals *parts = malloc(columns * sizeof *parts);
    const bool allocated = table.cubic && parts;
    if (allocated) {
#pragma omp parallel for num_threads(charges->threads) schedule(dynamic)
        for (int column = 0; column < columns; column++)
            parts[column] = sum_column(&table, charges, column, force);
        for (int column = 0; column < columns; column++)
            md_coulomb_totals_add(totals, 1, &parts[column]);
    }
    free(parts);
    free(table.cubic);
    return allocated ? MD_OK : md_out_of_memory(err);
}
