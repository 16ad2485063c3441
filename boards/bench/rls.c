/* Recursive least squares with forgetting, as an engineer would write it on CMSIS-DSP.
 *
 *     g = P x      k = g / (beta + x . g)      w += k (y - w . x)      P = (P - k g') / beta
 *
 * The library's sources are part of this file, so that GCC may inline them for this size. BUILD names
 * what it exports. The last update is by whole matrices, or with BY_ROWS a row at a time. */

#include "BasicMathFunctions/arm_add_f32.c"
#include "BasicMathFunctions/arm_dot_prod_f32.c"
#include "BasicMathFunctions/arm_scale_f32.c"
#include "BasicMathFunctions/arm_sub_f32.c"
#include "MatrixFunctions/arm_mat_mult_f32.c"
#include "MatrixFunctions/arm_mat_scale_f32.c"
#include "MatrixFunctions/arm_mat_sub_f32.c"
#include "MatrixFunctions/arm_mat_vec_mult_f32.c"

/* These are those of `design.rs`. */
#define FEATURES 24
#define KEEP (1.0f - 1e-4f)

static float weights[FEATURES], inverse[FEATURES * FEATURES];

static void start(void)
{
    for (int i = 0; i < FEATURES * FEATURES; i++) {
        weights[i % FEATURES] = 0.0f;
        inverse[i] = i % (FEATURES + 1) == 0;
    }
}

/* Gives the answer for x, and then learns that it is y. */
static float step(const float *x, float y)
{
    arm_matrix_instance_f32 p = {FEATURES, FEATURES, inverse};
    float g[FEATURES], k[FEATURES], change[FEATURES], answer, spread;
    arm_dot_prod_f32(weights, x, FEATURES, &answer);
    arm_mat_vec_mult_f32(&p, x, g);
    arm_dot_prod_f32(x, g, FEATURES, &spread);
    arm_scale_f32(g, 1.0f / (KEEP + spread), k, FEATURES);
    arm_scale_f32(k, y - answer, change, FEATURES);
    arm_add_f32(weights, change, weights, FEATURES);
#ifdef BY_ROWS
    for (int i = 0; i < FEATURES; i++) {
        float *row = inverse + i * FEATURES;
        arm_scale_f32(g, k[i], change, FEATURES);
        arm_sub_f32(row, change, change, FEATURES);
        arm_scale_f32(change, 1.0f / KEEP, row, FEATURES);
    }
#else
    static float product[FEATURES * FEATURES];
    arm_matrix_instance_f32 column = {FEATURES, 1, k}, row = {1, FEATURES, g};
    arm_matrix_instance_f32 outer = {FEATURES, FEATURES, product};
    arm_mat_mult_f32(&column, &row, &outer);
    arm_mat_sub_f32(&p, &outer, &p);
    arm_mat_scale_f32(&p, 1.0f / KEEP, &p);
#endif
    return answer;
}

/* Mirrors `Solver` in `src/least_squares.rs`. */
__attribute__((externally_visible)) const struct {
    void (*start)(void);
    float (*step)(const float *, float);
} BUILD = {start, step};
