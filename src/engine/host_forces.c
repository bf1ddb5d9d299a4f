/* host_forces.c: answers the device's questions for the sources of host_force.h.
 *
 * On a GPU one thread waits for the region while the caller's answers it, so the region never ends between
 * steps. Elsewhere the region pauses before it takes each answer. */
#include "engine/internal.h"

#include <math.h>
#include <omp.h>
#include <string.h>

typedef struct {
    md_host_force source;
    md_atom_choice atoms;
    int64_t step;
    bool chosen, answered; /* at that step */

    /* The last question and its answer. Where the host looks changes no bit, so none is asked twice. */
    md_vec edge[3];
    MD_LIST(md_vec) position;
    md_host_answer answer;
} client;

struct md_host_forces {
    int count;
    client client[MD_HOST_FORCES];
    md_host_forces_view view;

    /* Of the launch at hand. */
    int64_t last_step;
    md_status status;
    md_error error;
};

void md_host_push(md_host_answer *answer, int32_t atom, md_vec force)
{
    if (force.x == 0 && force.y == 0 && force.z == 0)
        return;
    if (!answer->place[atom]) {
        answer->push[answer->count++] = (md_mailed_push){.atom = atom};
        answer->place[atom] = (int32_t)answer->count;
    }
    md_mailed_push *push = &answer->push[answer->place[atom] - 1];
    push->force = md_vec_add(push->force, force);
}

static void free_client(client *c)
{
    md_list_free(&c->atoms);
    md_list_free(&c->position);
    free(c->answer.push);
    free(c->answer.place);
}

void md_host_forces_free(md_simulation *sim)
{
    md_host_forces *all = sim->host_forces;
    if (!all)
        return;
    for (int c = 0; c < all->count; c++)
        free_client(&all->client[c]);
    md_mail_free(&sim->memory, all->view.mail);
    free(all);
    sim->host_forces = NULL;
}

md_host_forces_view md_host_forces_view_of(const md_simulation *sim)
{
    return sim->host_forces && sim->host_forces->count ? sim->host_forces->view : (md_host_forces_view){0};
}

/* Each source has room for all atoms. */
static md_status make_mail(md_simulation *sim, int sources, md_error *err)
{
    const size_t room = (size_t)sources * sim->system->atoms.count;
    md_mail *mail = md_mail_new(
        &sim->memory, sizeof *mail + room * (sizeof(md_mailed_push) + sizeof(md_vec) + sizeof(int32_t)));
    if (!mail)
        return md_fail(err, MD_FAILED,
                       "forces from the host need memory that the device shares, and OpenMP gave none");
    md_host_forces_view *view = &sim->host_forces->view;
    md_mail_free(&sim->memory, view->mail);
    view->mail = mail;
    view->push = (md_mailed_push *)(mail + 1);
    view->position = (md_vec *)(view->push + room);
    view->atom = (int32_t *)(view->position + room);
    return MD_OK;
}

static md_status add_client(md_simulation *sim, md_error *err)
{
    md_host_forces *all = sim->host_forces;
    const size_t atoms = sim->system->atoms.count;
    if (all->count == MD_HOST_FORCES)
        return md_fail(err, MD_BAD_INPUT, "at most %d kinds of force can come from the host", MD_HOST_FORCES);
    client c = {
        .answer = {.push = calloc(atoms, sizeof(md_mailed_push)), .place = calloc(atoms, sizeof(int32_t))}};
    const md_status status =
        c.answer.push && c.answer.place ? make_mail(sim, all->count + 1, err) : md_out_of_memory(err);
    if (status == MD_OK)
        all->client[all->count++] = c;
    else
        free_client(&c);
    return status;
}

md_status md_host_forces_set(md_simulation *sim, const md_host_force *source, md_error *err)
{
    if (!sim->host_forces && !(sim->host_forces = calloc(1, sizeof *sim->host_forces)))
        return md_out_of_memory(err);
    md_host_forces *all = sim->host_forces;
    client *c = all->client;
    while (c < all->client + all->count && c->source.context != source->context)
        c++;
    const bool is_new = c == all->client + all->count;
    if (source->compute) {
        MD_TRY(is_new ? add_client(sim, err) : MD_OK);
        c->source = *source;
        c->chosen = c->answered = false;
    } else if (!is_new) {
        free_client(c);
        *c = all->client[--all->count];
    }
    return MD_OK;
}

static md_status choose_atoms(md_simulation *sim, int64_t step, md_error *err)
{
    md_host_forces *all = sim->host_forces;
    const size_t atoms = sim->system->atoms.count;
    int32_t wanted = 0;
    for (client *c = all->client; c < all->client + all->count; c++) {
        if (!c->chosen || c->step != step) {
            c->step = step, c->chosen = c->answered = false;
            MD_TRY(c->source.choose(c->source.context, step, &c->atoms, err));
            c->chosen = true;
        }
        for (size_t i = 0; i < c->atoms.count; i++) {
            if (i >= atoms || (size_t)c->atoms.at[i] >= atoms)
                return md_fail(err, MD_BAD_INPUT, "%s asks for atoms that the system lacks", c->source.name);
            all->view.atom[wanted++] = sim->atoms.groups.internal[c->atoms.at[i]];
        }
    }
    all->view.mail->wanted = wanted;
    return MD_OK;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return !size || memcmp(a, b, size) == 0;
}

static md_status consult(const md_simulation *sim, client *c, const md_vec *position, md_error *err)
{
    const md_mail *mail = sim->host_forces->view.mail;
    const size_t count = c->atoms.count;
    if (mail->step != c->step)
        return md_fail(err, MD_FAILED, "%s was asked out of turn at step %lld", c->source.name,
                       (long long)mail->step);
    if (c->answered && same_bytes(c->edge, mail->edge, sizeof c->edge) &&
        same_bytes(c->position.at, position, count * sizeof *position))
        return MD_OK;
    c->answered = false;
    MD_TRY(md_list_reserve(&c->position, count + 1, err));
    memcpy(c->position.at, position, count * sizeof *position);
    memcpy(c->edge, mail->edge, sizeof c->edge);
    md_host_answer *answer = &c->answer;
    for (size_t p = 0; p < answer->count; p++)
        answer->place[answer->push[p].atom] = 0;
    *answer = (md_host_answer){.push = answer->push, .place = answer->place};
    md_host_question question = {c->step, sim->cell, count, c->atoms.at, c->position.at};
    memcpy(question.cell.edge, c->edge, sizeof c->edge);
    MD_TRY(c->source.compute(c->source.context, &question, answer, err));
    double sum = answer->energy;
    for (int w = 0; w < 9; w++)
        sum += answer->virial.at[w / 3][w % 3];
    for (size_t p = 0; p < answer->count; p++)
        sum += md_vec_dot(answer->push[p].force, answer->push[p].force);
    if (!isfinite(sum))
        return md_fail(err, MD_FAILED, "at step %lld, %s gave a force or an energy that is not a number",
                       (long long)c->step, c->source.name);
    c->answered = true;
    return MD_OK;
}

static md_status fill_answer(md_simulation *sim, uint32_t *pushes, md_error *err)
{
    md_host_forces *all = sim->host_forces;
    md_mail *mail = all->view.mail;
    const md_vec *position = all->view.position;
    md_tensor virial = {0};
    for (int n = 0; n < MD_HOST_FORCES; n++)
        mail->energy_word[n] = MD_W_ENERGY, mail->energy[n] = 0;
    for (int n = 0; n < all->count; position += all->client[n++].atoms.count) {
        client *c = &all->client[n];
        MD_TRY(consult(sim, c, position, err));
        mail->energy_word[n] += c->source.energy, mail->energy[n] = c->answer.energy;
        md_tensor_add(&virial, 1, &c->answer.virial);
        for (const md_mailed_push *p = c->answer.push; p < c->answer.push + c->answer.count; p++)
            all->view.push[(*pushes)++] =
                (md_mailed_push){p->force, sim->atoms.groups.internal[p->atom], c->answer.has_levers};
    }
    memcpy(mail->virial, &virial, sizeof virial);
    return mail->step < all->last_step ? choose_atoms(sim, mail->step + 1, err) : MD_OK;
}

static void answer_if_asked(md_simulation *sim)
{
    md_host_forces *all = sim->host_forces;
    md_mail *mail = all->view.mail;
    if (!__atomic_load_n(&mail->asked, __ATOMIC_ACQUIRE))
        return;
    mail->asked = 0;
    uint32_t pushes = 0;
    if (all->status == MD_OK)
        all->status = fill_answer(sim, &pushes, &all->error);
    __atomic_store_n(&mail->answered, all->status == MD_OK ? 1 + pushes : MD_MAIL_FAILED, __ATOMIC_RELEASE);
}

static bool asks_host(const md_launch *launch)
{
    return (launch->acting_terms & launch->wanted_terms) >> MD_TERM_NUMBER(host_forces) & 1;
}

md_status md_host_forces_begin(md_simulation *sim, md_launch *launch, md_error *err)
{
    if (!(launch->phases & MD_PHASE(BONDED) && launch->phases & MD_PHASE(TERMS_LAST)))
        launch->wanted_terms &= ~(1U << MD_TERM_NUMBER(host_forces));
    if (!asks_host(launch))
        return MD_OK;
    const bool steps = launch->phases & MD_PHASE(ADVANCE);
    sim->host_forces->last_step = launch->step + (steps ? launch->rounds : 0);
    sim->host_forces->status = MD_OK;
    return choose_atoms(sim, launch->step + steps, err);
}

/* Two threads that spin on one core would take turns by the millisecond. A replica must let the others
 * have their turn. */
static bool answers_alongside(const md_simulation *sim, const md_launch *launch)
{
    bool alongside =
        launch->overlap && !launch->one_phase && omp_get_num_procs() > 1 && !sim->options.waiting;
    for (int c = 0; c < sim->host_forces->count; c++)
        alongside &= sim->host_forces->client[c].source.alongside;
    return alongside;
}

static void run_and_answer(md_simulation *sim, const md_kernels *kernels, md_launch *launch)
{
    bool ended = false;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == omp_get_num_threads() - 1) {
        launch->pauses = omp_get_num_threads() == 1;
        kernels->run(&sim->memory.device, &sim->view, launch);
        __atomic_store_n(&ended, true, __ATOMIC_RELEASE);
    } else {
        while (!__atomic_load_n(&ended, __ATOMIC_ACQUIRE))
            answer_if_asked(sim);
    }
}

md_status md_host_forces_run(md_simulation *sim, const md_kernels *kernels, md_launch *launch, md_error *err)
{
    launch->pauses = asks_host(launch);
    if (launch->pauses && answers_alongside(sim, launch))
        run_and_answer(sim, kernels, launch);
    else
        md_engine_run_region(sim, kernels, launch);
    if (!asks_host(launch))
        return MD_OK;
    answer_if_asked(sim);
    if (sim->host_forces->status != MD_OK)
        *err = sim->host_forces->error;
    return sim->host_forces->status;
}
