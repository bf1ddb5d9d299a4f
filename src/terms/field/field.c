#include "terms/field/view.h"
#include "terms/term.h"

static void set_parameters(void *own, const md_term_setting *setting, const md_parameters *parameters)
{
    (void)setting;
    *(md_field_view *)own = parameters->field;
}

static md_term_needs needs(const void *own)
{
    return (md_term_needs){.acts = md_field_acts(own)};
}

const md_force_term md_field_term = {"electric field", .needs = needs, .set_parameters = set_parameters};
