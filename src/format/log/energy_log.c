#include "format/log/energy_log_reader.h"

#include <math.h>
#include <string.h>

#define LARGEST_VALUE 1e100 /* so that sums of squares stay finite */
#define LARGEST_CLOCK 1e15

double md_log_number(const md_log_reader *reader, md_word word)
{
    double value;
    if (word.length == 0 || word.at + word.length == reader->cut)
        return NAN;
    return md_word_real(word, &value) && fabs(value) < LARGEST_VALUE ? value : INFINITY;
}

bool md_log_begins(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0;
}

/* Makes room at the end of the track for a sample. Steps that are short enough may share a printed time. */
static void rewind_track(md_log_reader *reader, md_log_track *track, const md_log_sample *next)
{
    const md_log_sample *first = &track->samples.at[track->piece],
                        *last = &track->samples.at[track->samples.count - 1];
    const bool same_kind = track->layout == reader->layout, level = next->clock == last->clock;
    if (same_kind && (next->clock > last->clock || (level && next->step + track->step_offset > last->step)))
        return;
    if (same_kind && level) { /* one run's end is the next one's start */
        track->samples.count--;
    } else if (same_kind && next->clock > first->clock) {
        for (; track->samples.at[track->samples.count - 1].clock >= next->clock; track->samples.count--)
            reader->log->replaced++;
    } else {
        track->piece = track->samples.count;
        track->step_offset = last->step - next->step;
        track->time_offset = last->time - next->time;
        reader->log->restarts++;
    }
}

static bool has_values(const md_log_sample *sample)
{
    for (int q = 0; q < MD_LOG_QUANTITIES; q++)
        if (!isnan(sample->value[q]))
            return true;
    return false;
}

static md_status finish_record(md_log_reader *reader, md_error *err)
{
    md_energy_log *log = reader->log;
    md_log_track *track = reader->minimising ? &log->minimisation : &log->dynamics;
    md_log_sample sample = reader->record;
    if (!reader->open)
        return MD_OK;
    reader->open = false;
    sample.step = fabs(sample.step) < LARGEST_CLOCK ? sample.step : NAN;
    sample.time = fabs(sample.time) < LARGEST_CLOCK ? sample.time : NAN;
    sample.clock = reader->minimising || reader->layout == MD_LOG_NAMD ? sample.step : sample.time;
    if (isnan(sample.clock) || !has_values(&sample)) {
        log->damaged++;
        return MD_OK;
    }
    if (track->samples.count)
        rewind_track(reader, track, &sample);
    if (log->dynamics.samples.count < reader->untouched)
        reader->untouched = log->dynamics.samples.count;
    sample.step += track->step_offset;
    sample.time += track->time_offset;
    track->layout = reader->layout;
    log->layouts |= 1U << reader->layout;
    return md_list_push(&track->samples, err, sample);
}

md_status md_log_open_record(md_log_reader *reader, md_log_layout layout, double step, double time,
                             bool minimising, md_error *err)
{
    MD_TRY(finish_record(reader, err));
    reader->record = (md_log_sample){.step = step, .time = time};
    for (int q = 0; q < MD_LOG_QUANTITIES; q++)
        reader->record.value[q] = NAN;
    reader->layout = layout;
    reader->minimising = minimising;
    reader->open = true;
    return MD_OK;
}

static md_status read_lines(md_log_reader *reader, md_error *err)
{
    md_text *text = &reader->text;
    if (text->size && text->contents[text->size - 1] != '\n')
        reader->cut = text->contents + text->size;
    while (md_text_next(text)) {
        const char *line = text->line + strspn(text->line, " \t");
        if (!*line)
            continue;
        MD_TRY(md_log_namd_line(reader, line, err));
        MD_TRY(md_log_amber_line(reader, line, err));
        MD_TRY(md_log_gromacs_line(reader, line, err));
    }
    return finish_record(reader, err);
}

md_status md_energy_log_read(md_energy_log *log, const char *path, md_error *err)
{
    md_log_track *track = &log->dynamics;
    md_log_reader reader = {.log = log, .untouched = track->samples.count, .amber.summary_time = NAN};
    MD_TRY(md_text_open(&reader.text, path, err));
    const md_status status = read_lines(&reader, err);
    md_text_close(&reader.text);
    const size_t first = reader.untouched > track->piece ? reader.untouched : track->piece;
    if (status != MD_OK || track->layout != MD_LOG_GROMACS || first == track->samples.count)
        return status;
    return md_log_add_edr_density(track->samples.at + first, track->samples.count - first, path, err);
}

void md_energy_log_free(md_energy_log *log)
{
    md_list_free(&log->dynamics.samples);
    md_list_free(&log->minimisation.samples);
}
