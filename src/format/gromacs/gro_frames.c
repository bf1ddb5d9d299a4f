/* Reads a .gro file of many frames. A title may give the time after "t=", and the step after "step=". */
#include "format/gromacs/gro.h"
#include "format/trajectory.h"

#include <string.h>

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    size_t titles, others;
    MD_TRY(md_trajectory_take_lines(trajectory, frame, 0, &titles, err));
    MD_TRY(md_trajectory_take_lines(trajectory, frame, trajectory->atoms + 2, &others, err));
    trajectory->ended = titles + others == 0;
    /* What is left of a box may look like another. */
    if (others == trajectory->atoms + 2 && frame->bytes.at[frame->bytes.count - 1] != '\n')
        return md_fail(err, MD_BAD_INPUT, "%s:%zu: the box has no line end, so the file may be cut short",
                       trajectory->path, trajectory->lines);
    return MD_OK;
}

static md_word word_after(const char *title, const char *label)
{
    const char *found = strstr(title, label), *cursor = found ? found + strlen(label) : "";
    return md_word_next(&cursor);
}

static md_status read_heading(const md_trajectory *trajectory, md_text *text, md_stored_frame *frame,
                              md_error *err)
{
    int32_t atoms;
    MD_TRY(md_text_need_line(text, "the title", err));
    frame->has_time = md_word_real(word_after(text->line, "t="), &frame->time);
    frame->has_step = md_word_integer(word_after(text->line, "step="), &frame->step) && frame->step >= 0 &&
                      frame->step < INT64_MAX / 4;
    MD_TRY(md_gro_read_count(text, &atoms, err));
    if (md_trajectory_check_atoms(trajectory, atoms, err) == MD_OK)
        return MD_OK;
    md_text_locate(text, err);
    return MD_BAD_INPUT;
}

static md_status decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_text text = md_stored_frame_text(trajectory, frame);
    md_gro gro = {0};
    MD_TRY(read_heading(trajectory, &text, frame, err));
    const md_status status = md_gro_read_atoms(&gro, &text, trajectory->atoms, err);
    if (status == MD_OK) {
        memcpy(frame->position, gro.state.position, trajectory->atoms * sizeof *frame->position);
        frame->cell = gro.state.cell;
    }
    md_gro_free(&gro);
    return status;
}

const md_trajectory_format md_gro_format = {"a .gro file", .is_text = true, .fetch = fetch, .decode = decode};
