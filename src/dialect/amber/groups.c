#include "dialect/amber/groups.h"

#include "dialect/amber/mask.h"

#include <string.h>

enum { FILTER_FIELDS = 4 };

#define group_fail(reader, err, ...)                                                                         \
    md_namelist_fail(&(reader)->session->mdin.file, (reader)->number, err, __VA_ARGS__)

size_t amber_apply_weight(const md_system *system, const bool *selected, double weight, double *weights)
{
    size_t count = 0;
    for (size_t i = 0; i < system->atoms.count; i++)
        if (selected[i])
            weights[i] = weight, count++;
    return count;
}

/* Gives the next line's first word, and leaves the rest in `line`. Empty at the end of the file. */
static md_word next_card(amber_group_reader *reader)
{
    const amber_mdin *mdin = &reader->session->mdin;
    while (reader->next < mdin->file.loose.count) {
        const md_loose_line loose = mdin->file.loose.at[reader->next++];
        reader->line = loose.text;
        reader->number = loose.line;
        if (loose.line > mdin->cntrl_line && !amber_is_redirection(loose.text))
            return md_word_next(&reader->line);
    }
    return md_word_of("");
}

/* A filter is an atom's name, type, tree symbol and residue name, each of which may be a star. */
static bool passes_filters(const amber_group_reader *reader, size_t atom)
{
    const amber_session *session = reader->session;
    const md_label *label = &session->job->system.labels.at[atom];
    const char *const own[FILTER_FIELDS] = {label->name, label->type, session->prmtop.atoms.at[atom].tree,
                                            label->residue_name};
    for (size_t f = 0; f < reader->filters; f++) {
        const char *filter = session->mdin.file.loose.at[reader->first_filter + f].text;
        bool passes = true;
        for (int k = 0; passes && k < FILTER_FIELDS; k++) {
            const md_word field = md_word_next(&filter);
            passes = md_word_is(field, "*") || md_word_is(field, own[k]);
        }
        if (passes)
            return true;
    }
    return reader->filters == 0;
}

static md_status read_filters(amber_group_reader *reader, md_error *err)
{
    reader->first_filter = reader->next;
    for (reader->filters = 0;; reader->filters++) {
        const md_word first = next_card(reader);
        if (md_word_is(first, "SEARCH"))
            return MD_OK;
        if (!first.length || md_words_split(reader->line, NULL, 0) != FILTER_FIELDS - 1)
            return group_fail(reader, err, "expected SEARCH, or a name, a type, a tree symbol and a residue");
    }
}

/* Pairs of first and last numbers. Those beyond the system select nothing. */
static md_status read_ranges(amber_group_reader *reader, bool residues, md_error *err)
{
    const md_system *system = &reader->session->job->system;
    const char *cursor = reader->line;
    md_word word = md_word_next(&cursor);
    do {
        const md_word second = md_word_next(&cursor);
        const md_text at = {.path = reader->session->mdin.file.text.path, .number = reader->number};
        int32_t first, last = 0;
        MD_TRY(md_text_int(&at, word, "the first number of a range", -INT32_MAX, INT32_MAX, &first, err));
        if (second.length)
            MD_TRY(md_text_int(&at, second, "the last number of a range", -INT32_MAX, INT32_MAX, &last, err));
        first = abs(first);
        last = last ? abs(last) : first;
        if (last < first)
            return group_fail(reader, err, "the range from %d to %d is empty", first, last);
        const size_t end = amber_atoms_before(system, residues, (int64_t)last + 1);
        for (size_t i = amber_atoms_before(system, residues, first); i < end; i++)
            reader->selected[i] |= passes_filters(reader, i);
    } while ((word = md_word_next(&cursor)).length);
    return MD_OK;
}

static md_status read_group(amber_group_reader *reader, md_word card, md_error *err)
{
    memset(reader->selected, 0, reader->session->job->system.atoms.count);
    for (reader->filters = 0; !md_word_is(card, "END"); card = next_card(reader)) {
        if (md_word_is(card, "FIND"))
            MD_TRY(read_filters(reader, err));
        else if (md_word_is(card, "RES") || md_word_is(card, "ATOM"))
            MD_TRY(read_ranges(reader, md_word_is(card, "RES"), err));
        else
            return group_fail(reader, err, "expected RES, ATOM, FIND or END in a group, not \"%.*s\"",
                              MD_WORD_ARGS(card));
    }
    return MD_OK;
}

/* A line that holds only a number, and perhaps a comment. */
static bool is_weight(md_word card, const char *rest, double *weight)
{
    const md_word second = md_word_next(&rest);
    card.length -= card.length && card.at[card.length - 1] == ',';
    return md_word_real(card, weight) && (!second.length || strchr("!#", *second.at));
}

static bool is_card(md_word word)
{
    return md_word_is(word, "RES") || md_word_is(word, "ATOM") || md_word_is(word, "FIND");
}

/* A title may be any text, or blank, so a group is known by its force constant. */
md_status amber_read_restraint_groups(amber_group_reader *reader, double *weights, md_error *err)
{
    md_job *job = reader->session->job;
    int groups = 0, titles = 0;
    for (md_word card; (card = next_card(reader)).length;) {
        double weight, next;
        if (md_word_is(card, "END") && !md_words_split(reader->line, NULL, 0) && groups && !titles)
            break;
        if (!is_weight(card, reader->line, &weight)) {
            if (titles++ && is_card(card))
                return group_fail(reader, err, "the line before must hold only the group's force constant");
            continue;
        }
        for (card = next_card(reader); is_weight(card, reader->line, &next); card = next_card(reader))
            weight = next;
        if (weight < 0)
            return group_fail(reader, err, "the group's force constant is negative");
        MD_TRY(read_group(reader, card, err));
        titles = 0;
        md_job_note(job, "Restraint group %d has %zu atoms, at %g kcal/mol/A^2", ++groups,
                    amber_apply_weight(&job->system, reader->selected, weight, weights), weight);
    }
    return groups ? MD_OK
                  : amber_fail(&reader->session->mdin, AMBER_NTR, err,
                               "needs restraintmask, or groups after the namelists");
}

/* A title may begin with the word of a card. */
static bool begins_group(const amber_group_reader *reader, md_word card)
{
    const char *rest = reader->line;
    const md_word second = md_word_next(&rest);
    int64_t number;
    return md_word_is(card, "FIND") ? !second.length : is_card(card) && md_word_integer(second, &number);
}

md_status amber_read_belly_groups(amber_group_reader *reader, double *weights, md_error *err)
{
    md_job *job = reader->session->job;
    int groups = 0, titles = 0;
    for (md_word card; (card = next_card(reader)).length;) {
        if (md_word_is(card, "END") && !md_words_split(reader->line, NULL, 0) && groups && !titles)
            break;
        if (!begins_group(reader, card)) {
            if (titles++)
                return group_fail(reader, err,
                                  "expected RES, ATOM or FIND after the title of a group for ibelly");
            continue;
        }
        MD_TRY(read_group(reader, card, err));
        titles = 0;
        md_job_note(job, "Belly group %d has %zu atoms", ++groups,
                    amber_apply_weight(&job->system, reader->selected, 1, weights));
    }
    return groups ? MD_OK
                  : amber_fail(&reader->session->mdin, AMBER_IBELLY, err,
                               "needs bellymask, or groups after the namelists");
}
