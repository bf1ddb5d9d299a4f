/* The groups of the pull code, and the keys that have a number in their name. */
#include "dialect/gromacs/pull_reader.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char *const stems[] = {"pull-group", "pull-coord"};
static const char *const endings[] = {
    "name weights pbcatom",
    "type potential-provider expression dx geometry groups dim origin vec start init rate k kB"};

/* The key's place among its stem's endings, or -1. */
static int parse_key(const char *name, pull_stem *stem, int64_t *number)
{
    const char *digits = name + strcspn(name, "0123456789");
    const md_word before = {name, (size_t)(digits - name)}, count = {digits, strspn(digits, "0123456789")};
    *stem = mdp_place_in(stems[PULL_GROUP], before) == 0 ? PULL_GROUP : PULL_COORD;
    if (mdp_place_in(stems[*stem], before) < 0 || !md_word_integer(count, number))
        return -1;
    return mdp_place_in(endings[*stem], md_word_of(digits + count.length));
}

static md_key key_of(pull_stem stem, int64_t number, int ending)
{
    char text[64];
    snprintf(text, sizeof text, "%d %lld %d", stem, (long long)number, ending);
    return md_name_key(md_word_of(text));
}

md_status pull_index_keys(pull_reader *in, md_error *err)
{
    const gromacs_mdp *mdp = &in->session->mdp;
    for (size_t i = 0; i < mdp->numbered.count; i++) {
        const mdp_numbered *given = &mdp->numbered.at[i];
        pull_stem stem;
        int64_t number = 0;
        const int ending = parse_key(given->name, &stem, &number);
        if (ending < 0 || number < 1 || number > (stem == PULL_GROUP ? mdp->pull_ngroups : mdp->pull_ncoords))
            md_remark(mdp->remarks, MD_REMARK_SLIP, md_fail_at, mdp_locate_line(mdp, given->line, &said),
                      &said, "unknown key %.80s%s", given->name,
                      ending < 0 ? "" : ", beyond pull-ngroups or pull-ncoords");
        else if (md_map_get(&in->keys, key_of(stem, number, ending)) >= 0)
            return md_fail_at(mdp_locate_line(mdp, given->line, err), err, "%.80s is already set",
                              given->name);
        else
            MD_TRY(md_map_put(&in->keys, key_of(stem, number, ending), (int32_t)i, err));
    }
    return MD_OK;
}

pull_key pull_find(const pull_reader *in, pull_stem stem, int number, const char *ending)
{
    const gromacs_mdp *mdp = &in->session->mdp;
    const int32_t found =
        md_map_get(&in->keys, key_of(stem, number, mdp_place_in(endings[stem], md_word_of(ending))));
    pull_key key = {mdp, found < 0 ? NULL : mdp->numbered.at[found].value,
                    found < 0 ? 0 : mdp->numbered.at[found].line, ""};
    snprintf(key.name, sizeof key.name, "%s%d-%s", stems[stem], number, ending);
    return key;
}

void pull_locate(const pull_key *key, md_error *err)
{
    md_error_prefix(err, "%s ", key->name);
    mdp_locate_line(key->mdp, key->line, err);
}

md_status pull_read_reals(pull_key key, double *value, int count, md_error *err)
{
    const char *cursor = key.value;
    for (int i = 0; cursor && i < count; i++)
        if (!md_word_real(md_word_next(&cursor), &value[i]) || fabs(value[i]) > 1e30)
            return pull_fail(&key, err, "takes %d number%s", count, count == 1 ? "" : "s");
    return MD_OK;
}

md_status pull_read_choice(pull_key key, const char *choices, int *choice, md_error *err)
{
    *choice = key.value ? mdp_place_in(choices, md_word_of(key.value)) : 0;
    return *choice >= 0
               ? MD_OK
               : pull_fail(&key, err, "= %.80s is not supported; the choices are: %s", key.value, choices);
}

static md_status add_members(pull_reader *in, int number, const gromacs_atoms *atoms, md_selection *group,
                             md_error *err)
{
    md_system *system = &in->session->job->system;
    const pull_key weights = pull_find(in, PULL_GROUP, number, "weights");
    const char *cursor = weights.value;
    double total = 0;
    *group = (md_selection){.first = system->members.count, .count = atoms->count};
    for (size_t i = 0; i < atoms->count; i++) {
        double weight = 1;
        if (cursor && !md_word_real(md_word_next(&cursor), &weight))
            return pull_fail(&weights, err, "needs a number for each of the group's %zu atoms", atoms->count);
        weight = atoms->count == 1 ? 1 : weight * system->atoms.at[atoms->at[i]].mass;
        total += weight;
        MD_TRY(md_list_push(&system->members, err, (md_member){atoms->at[i], .weight = weight}));
    }
    if (cursor && md_word_next(&cursor).length)
        return pull_fail(&weights, err, "has more numbers than the group's %zu atoms", atoms->count);
    return isnormal(total) ? MD_OK : pull_fail(&weights, err, "leaves the group without mass");
}

static md_status choose_images(pull_reader *in, int number, const gromacs_atoms *atoms, md_selection *group,
                               md_error *err)
{
    const gromacs_session *session = in->session;
    const pull_key key = pull_find(in, PULL_GROUP, number, "pbcatom");
    double atom = 0;
    MD_TRY(pull_read_reals(key, &atom, 1, err));
    if (atom != rint(atom) || atom > (double)session->job->system.atoms.count)
        return pull_fail(&key, err, "takes the number of an atom, 0 for the group's middle one, or -1");
    if (atoms->count == 1)
        return MD_OK;
    if (atom < 0 && pull_find(in, PULL_GROUP, number, "weights").value)
        return pull_fail(&key, err, "= -1 weighs by a cosine, so the group cannot have weights too");
    group->imaging = atom < 0                            ? MD_IMAGES_BY_PHASE
                     : session->mdp.pull_follows_centres ? MD_IMAGES_NEAR_CENTRE
                                                         : MD_IMAGES_NEAR_ATOM;
    group->anchor = atom > 0 ? (int32_t)atom - 1 : atoms->at[(atoms->count - 1) / 2];
    return MD_OK;
}

static md_status read_group(pull_reader *in, int number, gromacs_atoms *atoms, md_error *err)
{
    const pull_key name = pull_find(in, PULL_GROUP, number, "name");
    md_selection *group = &in->group[number].selection;
    if (!name.value)
        return pull_fail(&name, err, "is needed");
    MD_TRY(gromacs_list_group(in->session, md_word_of(name.value), atoms, err));
    if (!atoms->count)
        return pull_fail(
            &name, err,
            "names the group %.80s, which is empty, or neither built in nor in an index file (-n)",
            name.value);
    if (in->session->job->system.members.count + atoms->count > MD_MAX_ATOMS)
        return pull_fail(&name, err, "brings the groups to more than %d atoms in all", MD_MAX_ATOMS);
    md_job_note(in->session->job, "Pull group %d has %zu atoms", number, atoms->count);
    MD_TRY(add_members(in, number, atoms, group, err));
    return choose_images(in, number, atoms, group, err);
}

md_status pull_read_groups(pull_reader *in, md_error *err)
{
    gromacs_atoms atoms = {0};
    md_status status = MD_OK;
    for (int number = 1; status == MD_OK && number <= in->session->mdp.pull_ngroups; number++) {
        atoms.count = 0;
        status = read_group(in, number, &atoms, err);
    }
    md_list_free(&atoms);
    return status;
}
