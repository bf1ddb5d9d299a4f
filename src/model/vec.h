/* vec.h: double-precision vectors and tensors, for the host and for kernels. */
#ifndef ANYMD_MODEL_VEC_H
#define ANYMD_MODEL_VEC_H

#define MD_INLINE __attribute__((always_inline, unused)) static inline

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} md_vec;

typedef struct {
    double at[3][3];
} md_tensor;

/* The arithmetic of a three-component type; kernels define it again for their working precision. */
#define MD_VECTOR_FUNCTIONS(vector, scalar)                                                                  \
    MD_INLINE vector vector##_of(scalar x, scalar y, scalar z)                                               \
    {                                                                                                        \
        vector v;                                                                                            \
        v.x = x, v.y = y, v.z = z;                                                                           \
        return v;                                                                                            \
    }                                                                                                        \
    MD_INLINE vector vector##_add(vector a, vector b)                                                        \
    {                                                                                                        \
        return vector##_of(a.x + b.x, a.y + b.y, a.z + b.z);                                                 \
    }                                                                                                        \
    MD_INLINE vector vector##_sub(vector a, vector b)                                                        \
    {                                                                                                        \
        return vector##_of(a.x - b.x, a.y - b.y, a.z - b.z);                                                 \
    }                                                                                                        \
    MD_INLINE vector vector##_scale(scalar s, vector a)                                                      \
    {                                                                                                        \
        return vector##_of(s * a.x, s * a.y, s * a.z);                                                       \
    }                                                                                                        \
    /* a + s b */                                                                                            \
    MD_INLINE vector vector##_step(vector a, scalar s, vector b)                                             \
    {                                                                                                        \
        return vector##_of(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);                                     \
    }                                                                                                        \
    MD_INLINE scalar vector##_dot(vector a, vector b)                                                        \
    {                                                                                                        \
        return a.x * b.x + a.y * b.y + a.z * b.z;                                                            \
    }                                                                                                        \
    MD_INLINE vector vector##_cross(vector a, vector b)                                                      \
    {                                                                                                        \
        return vector##_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);             \
    }

MD_VECTOR_FUNCTIONS(md_vec, double)

MD_INLINE double md_vec_length(md_vec a)
{
    return __builtin_sqrt(md_vec_dot(a, a));
}

/* The vector without the components whose bits are set. */
MD_INLINE md_vec md_without_axes(unsigned axes, md_vec v)
{
    return md_vec_of(axes & 1 ? 0 : v.x, axes & 2 ? 0 : v.y, axes & 4 ? 0 : v.z);
}

MD_INLINE double md_tensor_trace(const md_tensor *t)
{
    return t->at[0][0] + t->at[1][1] + t->at[2][2];
}

MD_INLINE md_vec md_tensor_times(const md_tensor *t, md_vec v)
{
    md_vec product;
    for (int i = 0; i < 3; i++)
        product.at[i] = t->at[i][0] * v.x + t->at[i][1] * v.y + t->at[i][2] * v.z;
    return product;
}

/* t += s a (x) b */
MD_INLINE void md_tensor_add_outer(md_tensor *t, double s, md_vec a, md_vec b)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            t->at[i][j] += s * a.at[i] * b.at[j];
}

/* t += s other */
MD_INLINE void md_tensor_add(md_tensor *t, double s, const md_tensor *other)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            t->at[i][j] += s * other->at[i][j];
}

#endif
