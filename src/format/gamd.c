#include "format/gamd.h"

#include "format/text.h"

#include <math.h>

static const char *const part_names[MD_BOOSTS] = {"torsions", "total energy"};

static md_status check_samples(const md_text *text, const md_boost_samples *s, md_error *err)
{
    const bool sound = s->count >= 0 && s->squares >= 0 && s->highest >= s->lowest &&
                       fabs(s->highest) + fabs(s->lowest) + fabs(s->mean) + s->count + s->squares < 1e100;
    return sound ? MD_OK : md_text_fail(text, err, "these are not the statistics of an energy");
}

static md_status read_row(const md_text *text, const char *cursor, md_boost_level *level, md_error *err)
{
    enum { COUNT, HIGHEST, LOWEST, MEAN, DEVIATION, SQUARES, THRESHOLD, K, COLUMNS };
    double v[COLUMNS];
    for (int c = 0; c < COLUMNS; c++)
        MD_TRY(md_text_real(text, md_word_next(&cursor), "a number", &v[c], err));
    const md_boost_samples samples = {v[COUNT], v[MEAN], v[SQUARES], v[HIGHEST], v[LOWEST]};
    *level = (md_boost_level){samples,
                              samples,
                              v[THRESHOLD],
                              v[K],
                              v[K] * (v[HIGHEST] - v[LOWEST]),
                              v[THRESHOLD] == v[HIGHEST] ? 1 : 2};
    if (!v[COUNT])
        level->running = MD_NO_BOOST_SAMPLES;
    return v[K] < 0 ? md_text_fail(text, err, "k must not be negative") : check_samples(text, &samples, err);
}

static md_status read_table(md_boost *boost, md_text *text, md_error *err)
{
    bool found[MD_BOOSTS] = {false, false};
    while (md_text_next_filled(text)) {
        const char *cursor = text->line;
        const md_word label = md_word_next(&cursor);
        const int which = md_word_is(label, "T") ? MD_BOOST_TOTAL : MD_BOOST_TORSIONS;
        if (*label.at == '#')
            continue;
        if (which == MD_BOOST_TORSIONS && !md_word_is(label, "D"))
            return md_text_fail(text, err, "a row begins with D or T");
        MD_TRY(read_row(text, cursor, &boost->part[which].start, err));
        found[which] = true;
    }
    for (int which = 0; which < MD_BOOSTS; which++)
        if (boost->part[which].acts && !found[which])
            return md_fail(err, MD_BAD_INPUT, "%s has no row for the %s", text->path, part_names[which]);
    return MD_OK;
}

static md_status read_restart(md_boost *boost, md_text *text, md_error *err)
{
    for (int which = MD_BOOSTS - 1; which >= 0; which--) {
        md_boost_part *part = &boost->part[which];
        const char *cursor = "";
        double v[4];
        for (int n = 0; part->acts && n < 4; n++) { /* Fortran may have broken the row */
            md_word word = md_word_next(&cursor);
            if (!word.length) {
                MD_TRY(md_text_need_filled(text, "a row of four numbers", err));
                cursor = text->line;
                word = md_word_next(&cursor);
            }
            MD_TRY(md_text_real(text, word, "a number", &v[n], err));
        }
        if (!part->acts)
            continue;
        part->start.running = (md_boost_samples){1, v[2], v[3] * fabs(v[3]), v[0], v[1]};
        MD_TRY(check_samples(text, &part->start.running, err));
        if (v[0] == v[1])
            return md_text_fail(text, err, "the %s has not varied, so no boost follows from it",
                                part_names[which]);
        md_boost_renew(&part->start, part->rule, part->largest_deviation);
    }
    /* A single boost would take the first of a dual boost's rows, whichever that is. */
    return md_text_next_filled(text) && !boost->part[MD_BOOST_TOTAL].acts
               ? md_text_fail(text, err,
                              "the file is from a dual boost, and this job boosts only the torsions")
               : MD_OK;
}

static md_status read_with(md_status (*read)(md_boost *, md_text *, md_error *), md_boost *boost,
                           const char *path, md_error *err)
{
    md_text text;
    MD_TRY(md_text_open(&text, path, err));
    const md_status status = read(boost, &text, err);
    md_text_close(&text);
    return status;
}

md_status md_read_gamd_table(md_boost *boost, const char *path, md_error *err)
{
    return read_with(read_table, boost, path, err);
}

md_status md_read_gamd_restart(md_boost *boost, const char *path, md_error *err)
{
    return read_with(read_restart, boost, path, err);
}

void md_write_gamd_table(md_output *file, const md_boost *boost, const md_boost_record *record)
{
    md_output_printf(file, "# NAMD accelMDG restart file\n# D/T Vn Vmax Vmin Vavg sigmaV M2 E k\n");
    for (int which = 0; which < MD_BOOSTS; which++) {
        const md_boost_level *level = &record->level[which];
        const md_boost_samples s = level->running.count ? level->running : (md_boost_samples){0};
        if (boost->part[which].acts)
            md_output_printf(file, "%c %.0f %.17g %.17g %.17g %.17g %.17e %.17g %.17g\n", which ? 'T' : 'D',
                             s.count, s.highest, s.lowest, s.mean, md_boost_deviation(&s), s.squares,
                             level->threshold, level->k);
    }
}

void md_write_gamd_restart(md_output *file, const md_boost *boost, const md_boost_record *record)
{
    for (int which = MD_BOOSTS - 1; which >= 0; which--) {
        const md_boost_samples *s = &record->level[which].settled;
        if (boost->part[which].acts)
            md_output_printf(file, " %25.17g %25.17g %25.17g %25.17g\n", s->highest, s->lowest, s->mean,
                             md_boost_deviation(s));
    }
}
