#include "format/amber/prmtop_sections.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_SECTIONS = 2000, MAX_PER_LINE = 80 };

static size_t value_count(const md_prmtop_section *section)
{
    return section->integers.count + section->reals.count + section->names.count;
}

static md_prmtop_section *section_named(const md_sections *sections, const char *name)
{
    for (size_t i = 0; i < sections->list.count; i++)
        if (strcasecmp(sections->list.at[i].name, name) == 0)
            return &sections->list.at[i];
    return NULL;
}

/* What follows the directive, or NULL if the line is not that directive. */
static const char *after_directive(const md_text *text, const char *directive)
{
    const char *start = text->line + strspn(text->line, " \t");
    const size_t length = strlen(directive);
    return *start == '%' && strncasecmp(start, directive, length) == 0 ? start + length : NULL;
}

static md_status begin_section(md_sections *sections, const char *rest, md_error *err)
{
    const md_text *text = &sections->text;
    md_prmtop_section section = {.line = text->number};
    if (!md_word_copy(md_word_next(&rest), section.name, sizeof section.name) || !section.name[0])
        return md_text_fail(text, err, "expected a section's name after %%FLAG");
    if (section_named(sections, section.name))
        return md_text_fail(text, err, "section %s appears twice", section.name);
    if (sections->list.count == MAX_SECTIONS)
        return md_text_fail(text, err, "there are more than %d sections", MAX_SECTIONS);
    return md_list_push(&sections->list, err, section);
}

/* (10I8), (5E16.8), (8(F9.5)), (20a4). One that mixes kinds, such as (i2,a78), is a line of text. */
static md_status read_format(const md_text *text, const char *format, md_prmtop_section *section,
                             md_error *err)
{
    if (section->width > 0)
        return md_text_fail(text, err, "section %s has a second %%FORMAT", section->name);
    if (strchr(format, ','))
        format = "a80";
    char *end;
    const long repeat = strtol(format + strspn(format, " \t("), &end, 10);
    end += strspn(end, " \t(");
    const int letter = toupper((unsigned char)*end);
    const long width = letter && strchr("AIEFDG", letter) ? strtol(end + 1, NULL, 10) : 0;
    if (repeat < 0 || repeat > MAX_PER_LINE || width < 1 || width > 1000)
        return md_text_fail(text, err, "cannot understand the format of section %s", section->name);
    section->kind = letter == 'A' ? MD_SECTION_NAMES : letter == 'I' ? MD_SECTION_INTEGERS : MD_SECTION_REALS;
    section->per_line = repeat > 0 ? repeat : 1;
    section->width = width;
    return MD_OK;
}

static md_status read_names(const md_text *text, md_prmtop_section *section, md_error *err)
{
    if (section->per_line > 1 && memchr(text->line, '\t', md_word_of(text->line).length))
        return md_text_fail(text, err, "a tab hides the columns of section %s", section->name);
    for (size_t i = 0; i < section->per_line; i++)
        MD_TRY(md_list_push(&section->names, err, md_text_columns(text, i * section->width, section->width)));
    return MD_OK;
}

static md_status read_numbers(const md_text *text, md_prmtop_section *section, md_error *err)
{
    md_word field[MAX_PER_LINE];
    size_t count;
    MD_TRY(md_text_fields(text, section->width, field, MAX_PER_LINE, &count, err));
    if (section->kind == MD_SECTION_REALS) {
        MD_TRY(md_list_reserve(&section->reals, section->reals.count + count, err));
        for (size_t i = 0; i < count; i++)
            MD_TRY(md_text_real(text, field[i], "a number", &section->reals.at[section->reals.count++], err));
        return MD_OK;
    }
    MD_TRY(md_list_reserve(&section->integers, section->integers.count + count, err));
    for (size_t i = 0; i < count; i++)
        MD_TRY(md_text_int(text, field[i], "a whole number", -INT32_MAX, INT32_MAX,
                           &section->integers.at[section->integers.count++], err));
    return MD_OK;
}

static md_status read_values(md_sections *sections, md_prmtop_section *section, md_error *err)
{
    const md_text *text = &sections->text;
    if (section->width == 0)
        return md_text_fail(text, err, "section %s has no %%FORMAT", section->name);
    const size_t count = value_count(section);
    if (count == 0)
        section->line = text->number;
    section->ragged |= count != (text->number - section->line) * section->per_line;
    if (section->kind != MD_SECTION_NAMES)
        return read_numbers(text, section, err);
    if ((sections->names += section->per_line) > text->size)
        return md_text_fail(text, err, "the lines of section %s are far shorter than its format",
                            section->name);
    return read_names(text, section, err);
}

bool md_sections_have_flags(const md_sections *sections)
{
    for (const char *at = sections->text.contents; (at = strchr(at, '%')); at++)
        if (strncasecmp(at, "%FLAG", strlen("%FLAG")) == 0 ||
            strncasecmp(at, "%VERSION", strlen("%VERSION")) == 0)
            return true;
    return false;
}

md_status md_sections_read_next(md_sections *sections, const char *name, const char *format, size_t count,
                                md_error *err)
{
    MD_TRY(begin_section(sections, name, err));
    md_prmtop_section *section = &sections->list.at[sections->list.count - 1];
    MD_TRY(read_format(&sections->text, format, section, err));
    while (value_count(section) < count) {
        MD_TRY(md_text_need_filled(&sections->text, name, err));
        MD_TRY(read_values(sections, section, err));
    }
    return MD_OK;
}

md_status md_sections_read(md_sections *sections, md_error *err)
{
    md_text *text = &sections->text;
    while (md_text_next_filled(text)) {
        const char *rest;
        if (after_directive(text, "%VERSION") || after_directive(text, "%COMMENT"))
            continue;
        if ((rest = after_directive(text, "%FLAG")))
            MD_TRY(begin_section(sections, rest, err));
        else if (sections->list.count == 0)
            return md_text_fail(text, err, "expected %%VERSION or %%FLAG");
        else if ((rest = after_directive(text, "%FORMAT")))
            MD_TRY(read_format(text, rest, &sections->list.at[sections->list.count - 1], err));
        else
            MD_TRY(read_values(sections, &sections->list.at[sections->list.count - 1], err));
    }
    return MD_OK;
}

void md_sections_free(md_sections *sections)
{
    for (size_t i = 0; i < sections->list.count; i++) {
        md_list_free(&sections->list.at[i].integers);
        md_list_free(&sections->list.at[i].reals);
        md_list_free(&sections->list.at[i].names);
    }
    md_list_free(&sections->list);
    md_text_close(&sections->text);
}

md_prmtop_section *md_sections_find(md_sections *sections, const char *name)
{
    md_prmtop_section *section = section_named(sections, name);
    if (section)
        section->taken = true;
    return section;
}

/* Tools that cut atoms out of a topology lower the numbers of types, and leave these as long as they were. */
static bool is_parameter_table(const char *name)
{
    static const char *const parts[] = {"COEF",   "_FORCE_CONSTANT", "_EQUIL_VALUE", "_PERIODICITY",
                                        "_PHASE", "_SCALE_FACTOR",   "_PARM_INDEX"};
    for (size_t p = 0; p < sizeof parts / sizeof *parts; p++)
        if (strstr(name, parts[p]))
            return true;
    return false;
}

md_status md_sections_take(md_sections *sections, const char *name, md_section_kind kind, size_t count,
                           const md_prmtop_section **section, md_error *err)
{
    static const md_prmtop_section empty = {.per_line = 1};
    static const char *const kinds[] = {"whole numbers", "real numbers", "names"};
    const md_prmtop_section *found = md_sections_find(sections, name);
    *section = found ? found : &empty;
    if (!found)
        return count == 0 ? MD_OK : md_text_fail(&sections->text, err, "the file has no section %s", name);
    size_t present = value_count(found);
    if (present > 0 && found->kind != kind)
        return md_section_fail(sections, found, 0, err, "expected %s", kinds[kind]);
    while (kind == MD_SECTION_NAMES && present > count && found->names.at[present - 1].length == 0)
        present--;
    if (present < count || (present > count && !is_parameter_table(name)))
        return md_section_fail(sections, found, 0, err, "expected %zu values but found %zu", count, present);
    return MD_OK;
}

md_status md_sections_reals(md_sections *sections, const char *name, size_t count, const double **values,
                            md_error *err)
{
    const md_prmtop_section *section;
    MD_TRY(md_sections_take(sections, name, MD_SECTION_REALS, count, &section, err));
    *values = section->reals.at;
    return MD_OK;
}

md_status md_sections_optional_reals(md_sections *sections, const char *name, size_t count,
                                     const double **values, md_error *err)
{
    *values = NULL;
    return section_named(sections, name) ? md_sections_reals(sections, name, count, values, err) : MD_OK;
}

md_status md_sections_integers(md_sections *sections, const char *name, size_t count, int64_t least,
                               int64_t most, const int32_t **values, md_error *err)
{
    const md_prmtop_section *section;
    MD_TRY(md_sections_take(sections, name, MD_SECTION_INTEGERS, count, &section, err));
    *values = section->integers.at;
    for (size_t i = 0; i < count; i++)
        if ((*values)[i] < least || (*values)[i] > most)
            return md_section_fail(sections, section, i, err, "%d is not from %lld to %lld", (*values)[i],
                                   (long long)least, (long long)most);
    return MD_OK;
}

void md_section_locate(const md_sections *sections, const md_prmtop_section *section, size_t index,
                       md_error *err)
{
    md_text place = sections->text;
    place.number = section->line + (section->ragged || index == 0 ? 0 : index / section->per_line);
    md_error_prefix(err, "in section %s, ", section->name);
    md_text_locate(&place, err);
}
