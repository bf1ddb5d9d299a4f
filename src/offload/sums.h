/* sums.h: how energies and virials leave a kernel. Each team adds to fixed-point words of its own, and an
 * OpenMP reduction joins the teams' words. */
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

/* Where a team's sums go. Word 0 counts terms that do not fit; the host then tries a coarser scale. */
typedef struct {
    GLOBAL md_sum *const *sums;
    const double *scale; /* words per kcal/mol */
    int first;
} tally;

/* Threads that come here together for one word add once. */
MD_INLINE void team_word_add(GLOBAL uint64_t *words, int word, int64_t value)
{
#if defined(MD_ON_NVIDIA) && __CUDA_ARCH__ >= 800
    uint32_t peers, part[3] = {value & 0xFFFFFF, value >> 24 & 0xFFFFFF, value >> 48};
    __asm__ volatile("activemask.b32 %0;" : "=r"(peers));
    peers = __nvvm_match_any_sync_i32(peers, word);
    UNROLL
    for (int k = 0; k < 3; k++)
        part[k] = __nvvm_redux_sync_add((int)part[k], (int)peers);
    if (lane_set_rank(peers) == 0)
        DEVICE_ADD(words + word, part[0] + ((uint64_t)part[1] << 24) + ((uint64_t)part[2] << 48));
#elif MD_ON_GPU
    DEVICE_ADD(words + word, (uint64_t)value);
#else
    words[word] += (uint64_t)value;
#endif
}

/* `alone` says that no other thread of the wave comes for this word. */
MD_INLINE void tally_word(tally to, int word, double value, bool alone)
{
    GLOBAL uint64_t *words = (GLOBAL uint64_t *)(*to.sums + to.first);
    const double scaled = value * *to.scale;
    const bool fits = __builtin_fabs(scaled) < 0x1p52;
    if (MD_ON_GPU && alone)
        DEVICE_ADD(words + word, (uint64_t)round_to_int64(fits ? scaled : 0));
    else
        team_word_add(words, word, round_to_int64(fits ? scaled : 0));
    if (RARELY(!fits))
        DEVICE_ADD(words, 1);
}

APART void tally_add(tally to, int word, double value)
{
    tally_word(to, word, value, false);
}

/* Eight words, a byte each and the first lowest. Zero stands for none. */
#define WORD_LIST(a, b, c, d, e, f, g, h)                                                                    \
    ((uint64_t)((a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24) |                                          \
     (uint64_t)((e) | (f) << 8 | (g) << 16 | (uint32_t)(h) << 24) << 32)

MD_INLINE uint64_t word_run(int first, int count)
{
    return (WORD_LIST(0, 1, 2, 3, 4, 5, 6, 7) + 0x0101010101010101U * (unsigned)first) &
           ~(uint64_t)0 >> 8 * (8 - count);
}

/* Takes a result of wave_sum_eight, which costs a GPU little more than one tally_add. */
APART void tally_add_eight(tally to, uint64_t words, vreal totals)
{
    NO_UNROLL
    FOR_LANES (l) {
        const int word = (int)(words >> 8 * (l / (LANES / 8)) & 0xFF);
        if (l % (LANES / 8) == 0 && word)
            tally_word(to, word, LANE(totals, l), true);
    }
}

/* Values for a constant `count` of words in a row, from every thread of the wave together. */
MD_INLINE void tally_add_together(tally to, int first_word, const double value[], int count)
{
#if MD_ON_GPU
    UNROLL
    for (int base = 0; base < count; base += 8) {
        vreal part[8];
        UNROLL
        for (int k = 0; k < 8; k++)
            part[k] = base + k < count ? (real)value[base + k] : 0;
        tally_add_eight(to, word_run(first_word + base, md_min(count - base, 8)), wave_sum_eight(part));
    }
#else
    for (int k = 0; k < count; k++)
        tally_add(to, first_word + k, value[k]);
#endif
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
    vreal first[8] = {t->row[0].x, t->row[0].y, t->row[0].z, t->row[1].x,
                      t->row[1].y, t->row[1].z, t->row[2].x, t->row[2].y};
    tally_add_eight(to, word_run(first_word, 8), wave_sum_eight(first));
    tally_add(to, first_word + 8, thread_total(t->row[2].z));
}

#if !MD_PORTABLE
/* Phase of the fused schedules: total[s] becomes the sum over teams of their sum s. GPU teams take one sum
 * each, side by side. */
OUT_OF_LINE void sums_reduce(int own_team, int teams, const GLOBAL md_sum *by_team, GLOBAL md_sum *total,
                             int count)
{
#if MD_ON_GPU
    static md_sum joined __attribute__((loader_uninitialized));
#pragma omp allocate(joined) allocator(omp_pteam_mem_alloc)
    for (int s = own_team; s < count; s += teams) {
        FOR_IN_TEAM (w, MD_SUM_WORDS)
            joined.at[w] = 0;
        team_barrier();
#pragma omp for schedule(static, 1) reduction(fixed_point : joined)
        for (int other = 0; other < teams; other++)
            sum_combine(&joined, (const md_sum *)&by_team[other * count + s]);
        FOR_IN_TEAM (w, MD_SUM_WORDS)
            total[s].at[w] = joined.at[w];
    }
#else
    (void)own_team;
#pragma omp single
    memset(total, 0, count * sizeof *total);
#pragma omp for schedule(static, 1) reduction(fixed_point : total[ : count])
    for (int other = 0; other < teams; other++)
        for (int s = 0; s < count; s++)
            sum_combine(&total[s], &by_team[other * count + s]);
#endif
}
#endif

#endif
