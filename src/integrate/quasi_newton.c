#include "integrate/quasi_newton.h"

#include <math.h>

#define MOST_COMPLIANCE 1e3

void md_quasi_newton_add(md_quasi_newton *model, const double *words, bool moved)
{
    const double curvature = words[MD_W_CURVATURE], drop2 = words[MD_W_DROP_SQUARED];
    const int own = model->next;
    if (!(curvature > 0 && drop2 > 0)) {
        model->count = model->next = 0;
        model->compliance = fmin(2 * model->compliance, MOST_COMPLIANCE);
        return;
    }
    model->count = md_max(model->count, own + 1);
    for (int i = 0; i < model->count; i++) {
        /* The new drop is the old force less the new one. */
        const double move_force = words[MD_W_OVERLAPS + 2 * i], drop_force = words[MD_W_OVERLAPS + 2 * i + 1];
        model->move_drop[i][own] = i == own ? curvature : model->move_force[i] - move_force;
        model->drop_drop[i][own] = model->drop_drop[own][i] =
            i == own ? drop2 : model->drop_force[i] - drop_force;
        if (moved)
            model->move_force[i] = move_force, model->drop_force[i] = drop_force;
        else if (i == own)
            model->move_force[i] = move_force + curvature, model->drop_force[i] = drop_force + drop2;
    }
    model->compliance = fmin(curvature / drop2, MOST_COMPLIANCE);
    model->next = (own + 1) % MD_DESCENT_PAIRS;
}

/* Age zero is the newest. */
static int place_of(const md_quasi_newton *model, int age)
{
    return (model->next + MD_DESCENT_PAIRS - 1 - age) % MD_DESCENT_PAIRS;
}

void md_quasi_newton_step(const md_quasi_newton *model, bool retries, double share, md_descent_view *descent)
{
    const int ages = md_min(model->count, MD_DESCENT_PAIRS - retries);
    double of_drop[MD_DESCENT_PAIRS] = {0}, of_move[MD_DESCENT_PAIRS] = {0};
    for (int age = 0; age < ages; age++) {
        const int i = place_of(model, age);
        double along = model->move_force[i];
        for (int newer = 0; newer < age; newer++)
            along -= of_drop[place_of(model, newer)] * model->move_drop[i][place_of(model, newer)];
        of_drop[i] = along / model->move_drop[i][i];
    }
    for (int age = ages - 1; age >= 0; age--) {
        const int i = place_of(model, age);
        double along = model->drop_force[i];
        for (int j = 0; j < model->count; j++)
            along -= of_drop[j] * model->drop_drop[i][j];
        along *= model->compliance;
        for (int older = age + 1; older < ages; older++)
            along += of_move[place_of(model, older)] * model->move_drop[place_of(model, older)][i];
        of_move[i] = of_drop[i] - along / model->move_drop[i][i];
    }
    descent->force_weight = share * model->compliance;
    for (int row = 0; row < 2 * MD_DESCENT_PAIRS; row++)
        descent->weight[row] = row % 2 ? -descent->force_weight * of_drop[row / 2] : share * of_move[row / 2];
}
