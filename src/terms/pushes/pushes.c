#include "terms/pushes/view.h"
#include "terms/term.h"

#include <math.h>

static md_status create(void *own, const md_term_setting *setting, md_error *err)
{
    md_pushes_view *view = own;
    const md_system *system = setting->system;
    const size_t count = system->pushes.count;
    if (!count)
        return MD_OK;
    for (const md_push *push = system->pushes.at; push < system->pushes.at + count; push++)
        if ((size_t)push->atom >= system->atoms.count || !isfinite(md_vec_length(push->force)))
            return md_fail(err, MD_BAD_INPUT, "a constant force must be finite, and on an atom that exists");
    md_push *pushes = md_memory_scratch(setting->memory, count, sizeof *pushes);
    for (size_t p = 0; pushes && p < count; p++) {
        pushes[p] = system->pushes.at[p];
        pushes[p].atom = setting->groups->internal[pushes[p].atom];
    }
    view->count = (int32_t)count;
    view->push = md_memory_copy(setting->memory, pushes, count, sizeof *pushes);
    free(pushes);
    return MD_OK;
}

static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    (void)setting;
    ((md_pushes_view *)own)->scale = parameters->push_scale;
}

static md_term_needs needs(const void *own)
{
    const md_pushes_view *view = own;
    return (md_term_needs){.acts = view->count && view->scale != 0};
}

const md_force_term md_pushes_term = {"constant forces", .create = create, .needs = needs,
                                      .set_parameters = set_parameters};
