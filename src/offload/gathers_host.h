/* gathers_host.h: moves between tables in memory and the host's lanes. Part of lanes_host.h. */
#ifndef ANYMD_OFFLOAD_GATHERS_HOST_H
#define ANYMD_OFFLOAD_GATHERS_HOST_H

/* Lanes used as addresses are cheaper to load than to extract, unless the store straddles cache lines. */
typedef struct __attribute__((aligned(sizeof(vint)))) {
    uint32_t at[LANES];
} lane_indices;

MD_INLINE void spill_indices(lane_indices *to, vint index)
{
    memcpy(to, &index, sizeof index);
    __asm__("" : "+m"(*to));
}

/* Keeps the compiler from gathering scalar work into a vector that it must then take apart. */
MD_INLINE uint32_t scalar_word(uint32_t word)
{
    __asm__("" : "+r"(word));
    return word;
}

/* Rounds `count` up to even. */
MD_INLINE void interleave_rows(real4 *to, ptrdiff_t stride, const real2 *a, const real2 *b, int count)
{
    NO_UNROLL
    for (int k = 0; k < count; k += 2) {
        const quad x = *(const quad *)(a + k), y = *(const quad *)(b + k);
        *(quad *)(to + k * stride) = __builtin_shufflevector(x, y, 0, 1, 4, 5);
        *(quad *)(to + (k + 1) * stride) = __builtin_shufflevector(x, y, 2, 3, 6, 7);
    }
}

#ifdef WITH_AVX512
#define ROWS_FIT_REGISTERS 1
#else
#define ROWS_FIT_REGISTERS 0
#endif

/* Whether vreal2_gather_row needs only a permutation for these indices. */
MD_INLINE bool row_is_in_registers(vint index)
{
#ifdef WITH_AVX512
    return !_mm512_cmpge_epi32_mask((__m512i)index, _mm512_set1_epi32(LANES));
#else
    (void)index;
    return false;
#endif
}

/* Two vectors' worth of the row must be readable. */
MD_INLINE vreal2 vreal2_gather_row(const real2 *table, uint32_t row, vint index)
{
    vreal2 value = {{0}, {0}};
    table += row;
#if defined(WITH_AVX512)
    const __m512i twice = (__m512i)(index + index);
    if (row_is_in_registers(index)) {
        const __m512 low = _mm512_loadu_ps(table), high = _mm512_loadu_ps(table + LANES / 2);
        return (vreal2){_mm512_permutex2var_ps(low, twice, high),
                        _mm512_permutex2var_ps(low, (__m512i)(index + index + 1), high)};
    }
    const __m512 low = (__m512)_mm512_i32gather_pd(_mm512_castsi512_si256((__m512i)index), table, 8);
    const __m512 high = (__m512)_mm512_i32gather_pd(_mm512_extracti64x4_epi64((__m512i)index, 1), table, 8);
    value.x = _mm512_permutex2var_ps(low, (__m512i)(2 * lane_numbers()), high);
    value.y = _mm512_permutex2var_ps(low, (__m512i)(2 * lane_numbers() + 1), high);
#elif defined(WITH_AVX2)
    if (!_mm256_movemask_ps((__m256)(index >= LANES / 2))) {
        const __m256 start = _mm256_loadu_ps(&table->x);
        return (vreal2){_mm256_permutevar8x32_ps(start, (__m256i)(index + index)),
                        _mm256_permutevar8x32_ps(start, (__m256i)(index + index + 1))};
    }
    lane_indices lanes;
    spill_indices(&lanes, index);
#define BOTH(l) _mm256_castpd_ps(_mm256_broadcast_sd((const double *)(const void *)(table + lanes.at[l])))
    const __m256 low = _mm256_blend_ps(_mm256_blend_ps(BOTH(0), BOTH(1), 0x0C),
                                       _mm256_blend_ps(BOTH(4), BOTH(5), 0xC0), 0xF0);
    const __m256 high = _mm256_blend_ps(_mm256_blend_ps(BOTH(2), BOTH(3), 0x0C),
                                        _mm256_blend_ps(BOTH(6), BOTH(7), 0xC0), 0xF0);
#undef BOTH
    value = (vreal2){_mm256_shuffle_ps(low, high, 0x88), _mm256_shuffle_ps(low, high, 0xDD)};
#else
    real part[2][LANES];
    FOR_LANES (l)
        part[0][l] = table[index[l]].x, part[1][l] = table[index[l]].y;
    memcpy(&value, part, sizeof value);
#endif
    return value;
}

#ifdef WIDE

/* Within each set of four lanes, rows become columns. */
MD_INLINE void transpose_quads(vreal row[4])
{
    const vreal low01 = WIDE(unpacklo_ps)(row[0], row[1]), high01 = WIDE(unpackhi_ps)(row[0], row[1]);
    const vreal low23 = WIDE(unpacklo_ps)(row[2], row[3]), high23 = WIDE(unpackhi_ps)(row[2], row[3]);
    row[0] = WIDE(shuffle_ps)(low01, low23, 0x44), row[1] = WIDE(shuffle_ps)(low01, low23, 0xEE);
    row[2] = WIDE(shuffle_ps)(high01, high23, 0x44), row[3] = WIDE(shuffle_ps)(high01, high23, 0xEE);
}

/* The items of lanes `first`, first + 4 and so on, side by side. Indices count floats. */
MD_INLINE vreal load_quads(const float *table, const lane_indices *index, int first)
{
#define QUAD(k) _mm_load_ps(table + index->at[first + 4 * (k)])
#ifdef WITH_AVX512
    return _mm512_insertf32x4(
        _mm512_insertf32x4(_mm512_insertf32x4(_mm512_castps128_ps512(QUAD(0)), QUAD(1), 1), QUAD(2), 2),
        QUAD(3), 3);
#else
    return _mm256_insertf128_ps(_mm256_castps128_ps256(QUAD(0)), QUAD(1), 1);
#endif
#undef QUAD
}
#elif LANES == 8
MD_INLINE void transpose_quad(quad row[4])
{
    const quad a = __builtin_shufflevector(row[0], row[2], 0, 1, 4, 5),
               b = __builtin_shufflevector(row[1], row[3], 0, 1, 4, 5),
               c = __builtin_shufflevector(row[0], row[2], 2, 3, 6, 7),
               d = __builtin_shufflevector(row[1], row[3], 2, 3, 6, 7);
    row[0] = __builtin_shufflevector(a, b, 0, 4, 2, 6), row[1] = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    row[2] = __builtin_shufflevector(c, d, 0, 4, 2, 6), row[3] = __builtin_shufflevector(c, d, 1, 5, 3, 7);
}

#define JOIN_QUADS(low, high) __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7)
#endif

/* Indices count reals. */
MD_INLINE vreal4 vreal4_gather_spilled(const real4 *table, const lane_indices *lanes)
{
#ifdef WIDE
    vreal row[4];
    UNROLL
    for (int r = 0; r < 4; r++)
        row[r] = load_quads((const real *)table, lanes, r);
    transpose_quads(row);
    return (vreal4){row[0], row[1], row[2], row[3]};
#elif LANES == 8
    quad row[LANES];
    UNROLL
    FOR_LANES (l)
        row[l] = *(const quad *)((const real *)table + lanes->at[l]);
    transpose_quad(row);
    transpose_quad(row + 4);
    return (vreal4){JOIN_QUADS(row[0], row[4]), JOIN_QUADS(row[1], row[5]), JOIN_QUADS(row[2], row[6]),
                    JOIN_QUADS(row[3], row[7])};
#else
    vreal4 value = {{0}, {0}, {0}, {0}};
    FOR_LANES (l) {
        const real *item = (const real *)table + lanes->at[l];
        value.x[l] = item[0], value.y[l] = item[1], value.z[l] = item[2], value.w[l] = item[3];
    }
    return value;
#endif
}

MD_INLINE vreal4 vreal4_gather(const real4 *table, vint index)
{
    lane_indices lanes;
    spill_indices(&lanes, index << 2);
    return vreal4_gather_spilled(table, &lanes);
}

MD_INLINE vreal4 vreal4_load(const real4 *consecutive)
{
    lane_indices lanes;
    UNROLL
    FOR_LANES (l)
        lanes.at[l] = 4 * l;
    return vreal4_gather_spilled(consecutive, &lanes);
}

/* Each entry of the list holds an index to `first` in its low `bits`, and above them one to `second`, which
 * is added unless it is NULL. Read from memory, indices need not wait for a vector to be taken apart. */
MD_INLINE vreal4 vreal4_gather_listed(const real4 *first, const real4 *second, const int32_t *list, int bits)
{
    real4 item[LANES];
    __asm__("" : "+r"(list));
    UNROLL
    FOR_LANES (l) {
        const uint32_t entry = scalar_word(list[l]);
        const quad own = *(const quad *)((const real *)first + 4 * (size_t)(entry & ((1U << bits) - 1)));
        *(quad *)&item[l] = second ? own + *(const quad *)(second + (entry >> bits)) : own;
    }
    return vreal4_load(item);
}

/* Items are four doubles; item i less item j, before it is rounded. */
MD_INLINE vreal4 vreal4_gather_difference(const double *table, vint i, vint j)
{
    typedef double wide __attribute__((vector_size(4 * sizeof(double)), aligned(sizeof(double))));
    lane_indices lanes[2];
    real4 difference[LANES];
    spill_indices(&lanes[0], i << 2);
    spill_indices(&lanes[1], j << 2);
    UNROLL
    FOR_LANES (l) {
        *(quad *)&difference[l] = __builtin_convertvector(
            *(const wide *)(table + lanes[0].at[l]) - *(const wide *)(table + lanes[1].at[l]), quad);
    }
    return vreal4_load(difference);
}

/* first[i] + second[j], for the price of little more than one. `in_eights` promises that every eight lanes
 * have consecutive i and one j. */
MD_INLINE vreal4 vreal4_gather_sum(const real4 *first, vint i, const real4 *second, vint j, bool in_eights)
{
#ifdef WIDE
    vreal row[4];
    lane_indices lanes[2];
    if (in_eights) {
        UNROLL
        FOR_LANES (l)
            lanes[0].at[l] = (size_t)4 * i[l & -8] + 4 * (l & 7), lanes[1].at[l] = 4 * j[l & -8];
    } else {
        spill_indices(&lanes[0], i << 2);
        spill_indices(&lanes[1], j << 2);
    }
    UNROLL
    for (int r = 0; r < 4; r++)
        row[r] =
            load_quads((const float *)first, &lanes[0], r) + load_quads((const float *)second, &lanes[1], r);
    transpose_quads(row);
    return (vreal4){row[0], row[1], row[2], row[3]};
#else
    (void)in_eights;
    const vreal4 a = vreal4_gather(first, i), b = vreal4_gather(second, j);
    return (vreal4){a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
#endif
}

/* table[index] += (x, y, z, 0) for each lane in turn. */
MD_INLINE void scatter_add_quads(fixed_quad *table, vint index, vfixed x, vfixed y, vfixed z)
{
#ifdef WIDE
    union {
        vreal row[4];
        fixed_quad quad[4][LANES / 4];
    } turned = {{(vreal)x, (vreal)y, (vreal)z, vreal_all(0)}};
    lane_indices lanes;
    spill_indices(&lanes, index << 2);
    transpose_quads(turned.row);
    UNROLL
    FOR_LANES (l)
        *(fixed_quad *)((fixed *)table + lanes.at[l]) += turned.quad[l % 4][l / 4];
#elif LANES == 8
    const vreal axis[3] = {(vreal)x, (vreal)y, (vreal)z};
    quad row[LANES] = {{0}};
    lane_indices lanes;
    spill_indices(&lanes, index << 2);
    UNROLL
    for (int d = 0; d < 3; d++)
        row[d] = __builtin_shufflevector(axis[d], axis[d], 0, 1, 2, 3),
        row[4 + d] = __builtin_shufflevector(axis[d], axis[d], 4, 5, 6, 7);
    transpose_quad(row);
    transpose_quad(row + 4);
    UNROLL
    FOR_LANES (l)
        *(fixed_quad *)((fixed *)table + lanes.at[l]) += (fixed_quad)row[l];
#else
    FOR_LANES (l)
        table[index[l]] += (fixed_quad){x[l], y[l], z[l], 0};
#endif
}

#endif
