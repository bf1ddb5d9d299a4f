/* sums.h: how energies and virials leave a kernel: as fixed-point words, through an OpenMP reduction. */
#ifndef ANYMD_OFFLOAD_SUMS_H
#define ANYMD_OFFLOAD_SUMS_H

#include "offload/team.h"

MD_INLINE void sum_combine(md_sum *into, const md_sum *from)
{
    for (int w = 0; w < MD_SUM_WORDS; w++)
        into->at[w] += from->at[w];
}

#pragma omp declare reduction(fixed_point:md_sum : sum_combine(&omp_out, &omp_in))                           \
    initializer(omp_priv = (md_sum){{0}})

/* One thread's running sums. */
typedef struct {
    md_sum *sum;
    double scale;  /* words per kcal/mol */
    int too_large; /* the word that counts terms which do not fit; the host then tries a coarser scale */
} tally;

MD_INLINE void tally_add(tally to, int word, double value)
{
    const double scaled = value * to.scale;
    const bool fits = __builtin_fabs(scaled) < 0x1p52;
    if (RARELY(!fits))
        word = to.too_large;
    to.sum[word / MD_SUM_WORDS].at[word % MD_SUM_WORDS] += fits ? (uint64_t)round_to_int64(scaled) : 1;
}

MD_INLINE void tally_add_tensor(tally to, int first_word, const md_tensor *tensor)
{
    UNROLL
    for (int w = 0; w < 9; w++)
        tally_add(to, first_word + w, tensor->at[w / 3][w % 3]);
}

/* A virial, f (x) r, on lanes. */
typedef struct {
    vreal3 row[3];
} vtensor;

MD_INLINE void vtensor_add_outer(vtensor *t, vreal3 f, vreal3 r)
{
    t->row[0] = vreal3_step(t->row[0], f.x, r);
    t->row[1] = vreal3_step(t->row[1], f.y, r);
    t->row[2] = vreal3_step(t->row[2], f.z, r);
}

MD_INLINE void tally_add_lanes(tally to, int first_word, const vtensor *t)
{
    UNROLL
    for (int r = 0; r < 3; r++) {
        tally_add(to, first_word + 3 * r, thread_total(t->row[r].x));
        tally_add(to, first_word + 3 * r + 1, thread_total(t->row[r].y));
        tally_add(to, first_word + 3 * r + 2, thread_total(t->row[r].z));
    }
}

/* Adds every thread's `mine` to `total`. All threads of the region call it. */
OUT_OF_LINE void sums_reduce(const md_sum *mine, GLOBAL md_sum *total)
{
#if MD_ON_GPU
    static md_sum of_team __attribute__((loader_uninitialized));
#pragma omp allocate(of_team) allocator(omp_pteam_mem_alloc)
    FOR_IN_TEAM (w, MD_SUM_WORDS)
        of_team.at[w] = 0;
    team_barrier();
#pragma omp for schedule(static, 1) reduction(fixed_point : of_team)
    for (int thread = 0; thread < TEAM_THREADS; thread++)
        sum_combine(&of_team, mine);
    FOR_IN_TEAM (w, MD_SUM_WORDS)
        DEVICE_ADD(&total->at[w], of_team.at[w]);
#else
    const int threads = omp_get_num_threads();
#pragma omp for schedule(static, 1) reduction(fixed_point : total[ : 1])
    for (int thread = 0; thread < threads; thread++)
        sum_combine(total, mine);
#endif
}

#endif
