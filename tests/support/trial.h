/* trial.h: runs the engine on every kernel build that needs no GPU, and compares it with the reference. */
#ifndef ANYMD_TESTS_TRIAL_H
#define ANYMD_TESTS_TRIAL_H

#include "support/random_system.h"
#include "support/reference.h"
#include "support/testing.h"

typedef struct {
    const char *name;
    md_options options;
} trial_target;

/* Ends with a null name. The first two are the host at its widest, on one thread, in mixed and in double
 * precision. If ANYMD_TEST_GPU is set, only a GPU follows them, in both precisions; if it is "portable", with
 * that back end. */
extern trial_target trial_targets[];

/* Names the target and `what` in later failures. The job's own mesh is used unless `tuned_mesh` is set. */
md_simulation *trial_start(const random_system *s, const trial_target *target, bool tuned_mesh,
                           const char *what);

/* Ewald with the given order, and a grid of at most `spacing` along each edge. */
void trial_use_ewald(random_system *s, double beta, int order, double spacing);

/* The current positions and velocities, in a new state. */
md_state trial_state(md_simulation *simulation, size_t atoms);

double rms_length(const md_vec *v, size_t count);

/* Each force is within `absolute`, plus `relative` times its own size. */
void assert_forces_near(const char *what, const md_vec *force, const md_vec *expected, size_t atoms,
                        double absolute, double relative);
void assert_tensor_near(const char *what, const md_tensor *tensor, const md_tensor *expected,
                        double tolerance);

#endif
