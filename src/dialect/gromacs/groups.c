/* Groups of atoms: those of an index file, and those that GROMACS derives from residue and atom names. */
#include "dialect/gromacs/session.h"

#include "dialect/spelling.h"
#include "format/gromacs/preprocessor.h"
#include "model/connectivity.h"

#include <limits.h>
#include <string.h>

enum { PROTEIN = 1, DNA = 2, RNA = 4, WATER = 8, ION = 16, OTHER = 32, ANY = 63, UNGROUPED = 255 };

static const char kind_names[] = "Protein DNA RNA Water Ion";

/* Used where there is no residuetypes.dat. An amino acid may also have N or C before its name. */
static const char *const usual_residues[] = {
    "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL "
    "HID HIE HIP HSD HSE HSP HIS1 HISA HISB HISD HISE HISH HISP CYX CYM CYN CYS1 CYS2 CYSH ASH ASP1 ASPH "
    "ASPP ASN1 "
    "GLH GLUH GLUP LYN LYP LSN LYSH LYSN ARGN PHEH PHEU TRPH TRPU TYRH TYRU "
    "ACE NME NHE NH2 NAC CT3 ABU AIB DAB DALA HYP MELEU MEVAL ORN PGLU PHL",
    "DA DC DG DT DA3 DC3 DG3 DT3 DA5 DC5 DG5 DT5 DAN DCN DGN DTN",
    "A C G U RA RC RG RU RA3 RC3 RG3 RU3 RT3 RA5 RC5 RG5 RU5 RT5 RAN RCN RGN RUN RTN",
    "SOL WAT HOH OHH TIP T3P T4P T5P T3H",
    "LI NA NA+ K RB CS MG CA CAL ZN CU CU1 F CL CL- BR I OH IB+",
};

#define MAIN_CHAIN "N CA C O O1 O2 OC1 OC2 OT OXT"
#define MAIN_HYDROGENS " H H1 H2 H3 HN"

static const struct {
    const char *name;
    unsigned kinds;
    const char *only, *without; /* atom names */
    bool heavy;
} built_in[] = {
    {"System", ANY, NULL, "", false},
    {"Protein", PROTEIN, NULL, "", false},
    {"Protein-H", PROTEIN, NULL, "", true},
    {"C-alpha", PROTEIN, "CA", "", false},
    {"Backbone", PROTEIN, "N CA C", "", false},
    {"MainChain", PROTEIN, MAIN_CHAIN, "", false},
    {"MainChain+Cb", PROTEIN, MAIN_CHAIN " CB", "", false},
    {"MainChain+H", PROTEIN, MAIN_CHAIN MAIN_HYDROGENS, "", false},
    {"SideChain", PROTEIN, NULL, MAIN_CHAIN MAIN_HYDROGENS, false},
    {"SideChain-H", PROTEIN, NULL, MAIN_CHAIN, true},
    {"non-Protein", ANY & ~PROTEIN, NULL, "", false},
    {"DNA", DNA, NULL, "", false},
    {"RNA", RNA, NULL, "", false},
    {"Water", WATER, NULL, "", false},
    {"SOL", WATER, NULL, "", false},
    {"non-Water", ANY & ~WATER, NULL, "", false},
    {"Ion", ION, NULL, "", false},
    {"Other", OTHER, NULL, "", false},
    {"Water_and_ions", WATER | ION, NULL, "", false},
};
enum { BUILT_IN = sizeof built_in / sizeof *built_in };

typedef struct {
    gromacs_session *session;
    const md_system *system;
    md_map kinds; /* by residue name */
    bool kinds_listed;
    uint8_t *group;              /* of each atom, among those of the setting at hand */
    const char *name[UNGROUPED]; /* of those groups */
} selector;

static md_status read_residue_types(selector *s, md_error *err)
{
    char path[PATH_MAX], kind[16];
    md_text text;
    md_word word[2];
    s->kinds_listed = md_find_in_folders(s->session->arguments.include_path, md_word_of("residuetypes.dat"),
                                         path, sizeof path);
    if (!s->kinds_listed)
        return MD_OK;
    md_status status = md_text_open(&text, path, err);
    while (status == MD_OK && md_text_next_filled(&text)) {
        md_words_split(text.line, word, 2);
        md_word_copy(word[1], kind, sizeof kind);
        const int place = md_place_among(kind_names, kind);
        if (md_map_get(&s->kinds, md_any_case_key(word[0])) < 0)
            status = md_map_put(&s->kinds, md_any_case_key(word[0]), place < 0 ? OTHER : 1 << place, err);
    }
    md_text_close(&text);
    return status;
}

static md_status kind_of(selector *s, const char *residue, int32_t *kind, md_error *err)
{
    const md_key key = md_any_case_key(md_word_of(residue));
    if ((*kind = md_map_get(&s->kinds, key)) >= 0)
        return MD_OK;
    const bool terminal =
        (*residue == 'N' || *residue == 'C') && md_place_among(usual_residues[0], residue + 1) >= 0;
    *kind = terminal && !s->kinds_listed ? PROTEIN : OTHER;
    for (int k = 0; k < 5 && !s->kinds_listed; k++)
        *kind = md_place_among(usual_residues[k], residue) >= 0 ? 1 << k : *kind;
    return md_map_put(&s->kinds, key, *kind, err);
}

static md_status take(selector *s, const mdp_names *setting, size_t atom, int number, md_error *err)
{
    if (s->group[atom] != UNGROUPED && s->group[atom] != number)
        return mdp_fail(&s->session->mdp, setting, err, "puts atom %zu in two groups", atom + 1);
    s->group[atom] = (uint8_t)number;
    return MD_OK;
}

/* Residues that are not part of a protein, a nucleic acid or water have a group of their own name. */
static md_status take_derived(selector *s, const mdp_names *setting, md_word name, int number, size_t *count,
                              md_error *err)
{
    int g = 0;
    while (g < BUILT_IN && !md_word_is(name, built_in[g].name))
        g++;
    int32_t kind = 0;
    for (size_t a = 0; a < s->system->atoms.count; a++) {
        const md_label *label = &s->system->labels.at[a];
        if (!a || label->residue != label[-1].residue)
            MD_TRY(kind_of(s, label->residue_name, &kind, err));
        const bool member =
            g == BUILT_IN
                ? kind & (ION | OTHER) && md_word_is(name, label->residue_name)
                : kind & built_in[g].kinds && !(built_in[g].heavy && md_is_hydrogen_name(label->name)) &&
                      (!built_in[g].only || md_place_among(built_in[g].only, label->name) >= 0) &&
                      md_place_among(built_in[g].without, label->name) < 0;
        if (!member)
            continue;
        MD_TRY(take(s, setting, a, number, err));
        s->name[number] = g == BUILT_IN ? label->residue_name : built_in[g].name;
        ++*count;
    }
    return MD_OK;
}

static const md_ndx_group *find_listed(const md_ndx *index, md_word name)
{
    for (size_t g = 0; g < index->groups.count; g++)
        if (md_word_is(name, index->groups.at[g].name))
            return &index->groups.at[g];
    return NULL;
}

static md_status list_derived(selector *s, md_word name, gromacs_atoms *atoms, md_error *err)
{
    size_t count = 0;
    memset(s->group, UNGROUPED, s->system->atoms.count);
    MD_TRY(read_residue_types(s, err));
    MD_TRY(take_derived(s, NULL, name, 0, &count, err));
    for (size_t a = 0; a < s->system->atoms.count; a++)
        MD_TRY(s->group[a] == UNGROUPED ? MD_OK : md_list_push(atoms, err, (int32_t)a));
    return MD_OK;
}

md_status gromacs_list_group(gromacs_session *session, md_word name, gromacs_atoms *atoms, md_error *err)
{
    const md_system *system = &session->job->system;
    const md_ndx_group *listed = find_listed(&session->index, name);
    for (size_t i = 0; listed && i < listed->count; i++)
        MD_TRY(md_list_push(atoms, err, session->index.atoms.at[listed->first + i]));
    if (listed || session->arguments.is_mdrun)
        return MD_OK;
    selector s = {.session = session, .system = system, .group = malloc(system->atoms.count)};
    const md_status status = s.group ? list_derived(&s, name, atoms, err) : md_out_of_memory(err);
    free(s.group);
    md_map_free(&s.kinds);
    return status;
}

static md_status take_group(selector *s, const mdp_names *setting, int number, md_error *err)
{
    const md_word name = setting->at[number];
    const md_ndx *index = &s->session->index;
    const md_ndx_group *listed = find_listed(index, name);
    size_t count = listed ? listed->count : 0;
    for (size_t i = 0; i < count; i++)
        MD_TRY(take(s, setting, (size_t)index->atoms.at[listed->first + i], number, err));
    if (listed)
        s->name[number] = listed->name;
    else
        MD_TRY(take_derived(s, setting, name, number, &count, err));
    if (!listed && !count)
        return mdp_fail(&s->session->mdp, setting, err,
                        "names the group %.*s, which is neither built in nor %s", MD_WORD_ARGS(name),
                        s->session->arguments.path[GROMACS_NDX] ? "in the index file"
                                                                : "given in an index file (-n)");
    md_job_note(s->session->job, "Group %.*s has %zu atoms", MD_WORD_ARGS(name), count);
    return MD_OK;
}

/* Numbers each atom by its group among the setting's, of which there are at most `most`. */
static md_status divide(selector *s, const mdp_names *setting, int most, md_error *err)
{
    memset(s->group, UNGROUPED, s->system->atoms.count);
    if (setting->count > (size_t)most)
        return mdp_fail(&s->session->mdp, setting, err, "takes at most %d groups", most);
    for (int number = 0; number < (int)setting->count; number++)
        MD_TRY(take_group(s, setting, number, err));
    return MD_OK;
}

/* Lists the groups' names as their source spells them, and makes a last group of the atoms that are left. */
static md_status name_groups(selector *s, size_t count, gromacs_group_names *names, md_error *err)
{
    const size_t groups = count + (memchr(s->group, UNGROUPED, s->system->atoms.count) != NULL);
    for (size_t a = 0; a < s->system->atoms.count; a++)
        s->group[a] = s->group[a] == UNGROUPED ? (uint8_t)count : s->group[a];
    for (size_t g = 0; g < groups; g++) {
        gromacs_group_name name;
        md_word_copy(md_word_of(g < count ? s->name[g] : "rest"), name.text, sizeof name.text);
        MD_TRY(md_list_push(names, err, name));
    }
    return MD_OK;
}

static md_status freeze(selector *s, md_error *err)
{
    const gromacs_mdp *mdp = &s->session->mdp;
    enum { ALL_AXES = 7 };
    uint8_t axes[UNGROUPED + 1] = {0};
    MD_TRY(divide(s, &mdp->freezegrps, UNGROUPED, err));
    if (mdp->freezedim.count != 3 * mdp->freezegrps.count)
        return mdp_fail(mdp, &mdp->freezedim, err, "needs three of Y or N for each of freezegrps");
    for (size_t i = 0; i < mdp->freezedim.count; i++)
        axes[i / 3] |= (uint8_t)(mdp->freezedim.at[i] << i % 3);
    for (size_t a = 0; a < s->system->atoms.count; a++) {
        md_atom *atom = &s->system->atoms.at[a];
        const uint8_t own = atom->mass > 0 ? axes[s->group[a]] : 0;
        atom->fixed = own == ALL_AXES;
        atom->frozen_axes = atom->fixed ? 0 : own;
    }
    return MD_OK;
}

/* Without a thermostat, the groups only have their temperatures reported. */
static md_status assign_baths(selector *s, md_error *err)
{
    gromacs_session *session = s->session;
    const gromacs_mdp *mdp = &session->mdp;
    const bool moves = !gromacs_minimises(session),
               coupled = moves && (mdp->integrator == MDP_SD || mdp->tcoupl);
    MD_TRY(divide(s, &mdp->tc_grps, coupled ? MD_MAX_BATHS : UNGROUPED - 1, err));
    const uint8_t *left_out = memchr(s->group, UNGROUPED, s->system->atoms.count);
    if (coupled && left_out)
        return mdp_fail(mdp, &mdp->tc_grps, err, "must cover the system, but leaves out atom %td",
                        left_out - s->group + 1);
    MD_TRY(name_groups(s, mdp->tc_grps.count, &session->bath_names, err));
    if (session->bath_names.count > MD_MAX_BATHS) {
        mdp_warn(mdp, &mdp->tc_grps, "makes more than %d groups, so their temperatures are not written",
                 MD_MAX_BATHS);
        session->bath_names.count = 0;
    }
    for (size_t a = 0; moves && session->bath_names.count && a < s->system->atoms.count; a++)
        s->system->atoms.at[a].bath = s->group[a];
    return MD_OK;
}

static md_status assign_energy_groups(selector *s, md_error *err)
{
    gromacs_session *session = s->session;
    const mdp_names *setting = &session->mdp.energygrps;
    MD_TRY(divide(s, setting, MD_MAX_ENERGY_GROUPS, err));
    MD_TRY(name_groups(s, setting->count, &session->energy_group_names, err));
    if (session->energy_group_names.count > MD_MAX_ENERGY_GROUPS)
        return mdp_fail(&session->mdp, setting, err,
                        "makes more than %d groups, with that of the other atoms", MD_MAX_ENERGY_GROUPS);
    for (size_t a = 0; a < s->system->atoms.count; a++)
        s->system->atoms.at[a].energy_group = s->group[a];
    return MD_OK;
}

static md_status assign_momentum_sets(selector *s, md_error *err)
{
    const gromacs_mdp *mdp = &s->session->mdp;
    md_atom *atom = s->system->atoms.at;
    size_t drifting = 0;
    MD_TRY(divide(s, &mdp->comm_grps, MD_FREE_TO_DRIFT, err));
    for (size_t a = 0; a < s->system->atoms.count; a++) {
        const bool left_out = s->group[a] == UNGROUPED && mdp->comm_grps.count;
        atom[a].momentum_set = left_out ? MD_FREE_TO_DRIFT : s->group[a];
        drifting += left_out && !atom[a].fixed;
    }
    if (mdp->comm_mode == MDP_COMM_ANGULAR &&
        (drifting || mdp->comm_grps.count > 1 || mdp->freezegrps.count || mdp->periodic_molecules))
        mdp_refuse(
            mdp, &mdp->comm_mode,
            "= angular is supported only for the whole system, without freezegrps or periodic molecules");
    if (drifting)
        mdp_warn(mdp, &mdp->comm_grps, "leaves out %zu atoms, which are free to drift", drifting);
    return MD_OK;
}

/* If the drift is removed, grompp takes the system's own acceleration from every group's. A .tpr file has
 * that done, and lists the other atoms' too. */
static md_status accelerate(selector *s, md_error *err)
{
    const gromacs_mdp *mdp = &s->session->mdp;
    md_system *system = &s->session->job->system;
    const bool is_mdrun = s->session->arguments.is_mdrun;
    bool any = false;
    for (size_t i = 0; i < mdp->accelerate.count; i++)
        any |= mdp->accelerate.at[i] != 0;
    if (!any)
        return MD_OK;
    MD_TRY(divide(s, &mdp->acc_grps, UNGROUPED - 1, err));
    if (mdp->accelerate.count != 3 * mdp->acc_grps.count &&
        !(is_mdrun && mdp->accelerate.count == 3 * mdp->acc_grps.count + 3))
        return mdp_fail(mdp, &mdp->accelerate, err, "needs three numbers for each of acc-grps");
    md_vec given[UNGROUPED + 1] = {0}, net = {0};
    double mass = 0;
    for (size_t i = 0; i < mdp->accelerate.count; i++)
        given[i / 3 < mdp->acc_grps.count ? i / 3 : UNGROUPED].at[i % 3] = mdp->accelerate.at[i];
    for (size_t a = 0; a < system->atoms.count; a++) {
        net = md_vec_step(net, system->atoms.at[a].mass, given[s->group[a]]);
        mass += system->atoms.at[a].mass;
    }
    net = md_vec_scale(is_mdrun || mdp->comm_mode == MDP_COMM_NONE ? 0 : 1 / mass, net);
    net.z *= !mdp->nwall;
    for (size_t a = 0; a < system->atoms.count; a++) {
        const md_atom *atom = &system->atoms.at[a];
        const md_vec force =
            md_vec_scale(10 * atom->mass / MD_ACCELERATION, md_vec_sub(given[s->group[a]], net));
        if (!atom->fixed && md_vec_length(force) > 0)
            MD_TRY(md_list_push(&system->pushes, err,
                                (md_push){(int32_t)a, .without_virial = true, .force = force}));
    }
    return MD_OK;
}

static md_status list_xtc_atoms(selector *s, md_error *err)
{
    const mdp_names *groups = &s->session->mdp.compressed_x_grps;
    MD_TRY(divide(s, groups, UNGROUPED, err));
    for (size_t a = 0; a < s->system->atoms.count; a++)
        if (s->group[a] != UNGROUPED || !groups->count)
            MD_TRY(md_list_push(&s->session->xtc_atoms, err, (int32_t)a));
    return MD_OK;
}

static md_status apply(selector *s, md_error *err)
{
    const gromacs_mdp *mdp = &s->session->mdp;
    MD_TRY(s->session->arguments.is_mdrun ? MD_OK : read_residue_types(s, err));
    MD_TRY(freeze(s, err));
    MD_TRY(assign_baths(s, err));
    MD_TRY(assign_energy_groups(s, err));
    if (gromacs_minimises(s->session))
        return MD_OK;
    MD_TRY(mdp->comm_mode != MDP_COMM_NONE ? assign_momentum_sets(s, err) : MD_OK);
    MD_TRY(accelerate(s, err));
    return mdp->nstxout_compressed ? list_xtc_atoms(s, err) : MD_OK;
}

md_status gromacs_apply_groups(gromacs_session *session, md_error *err)
{
    const md_system *system = &session->job->system;
    const char *path = session->arguments.path[GROMACS_NDX];
    if (path)
        MD_TRY(md_ndx_read(&session->index, path, system->atoms.count, err));
    selector s = {.session = session, .system = system, .group = malloc(system->atoms.count)};
    const md_status status = s.group ? apply(&s, err) : md_out_of_memory(err);
    free(s.group);
    md_map_free(&s.kinds);
    return status;
}
