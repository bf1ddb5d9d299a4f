/* Reads Amber's text trajectories. They tell neither their number of atoms nor whether they have a box, so
 * every line must hold just the numbers that the topology leads one to expect. */
#include "format/trajectory.h"

enum { WIDTH = 8, PER_LINE = 10 };

static size_t lines_of_positions(const md_trajectory *trajectory)
{
    return (3 * trajectory->atoms + PER_LINE - 1) / PER_LINE;
}

/* The line after the first positions is a box if it is shorter than a frame's first line. */
static md_status find_box(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    size_t taken, count;
    MD_TRY(md_trajectory_take_lines(trajectory, frame, 0, &taken, err)); /* the title */
    const off_t start = ftello(trajectory->in.file);
    MD_TRY(md_trajectory_take_lines(trajectory, frame, lines_of_positions(trajectory), &taken, err));
    frame->bytes.count = 0, frame->lines_before = trajectory->lines;
    MD_TRY(md_trajectory_take_lines(trajectory, frame, 1, &taken, err));
    md_text text = md_stored_frame_text(trajectory, frame);
    md_word field[PER_LINE];
    md_error left_for_later;
    trajectory->has_cell = md_text_next_filled(&text) &&
                           md_text_fields(&text, WIDTH, field, PER_LINE, &count, &left_for_later) == MD_OK &&
                           (count == 3 || count == 6) && count != 3 * trajectory->atoms;
    trajectory->lines = 1;
    return fseeko(trajectory->in.file, start, SEEK_SET) == 0
               ? MD_OK
               : md_fail(err, MD_BAD_INPUT, "cannot read %s", trajectory->path);
}

static md_status open_file(md_trajectory *trajectory, md_error *err)
{
    md_stored_frame first = {0};
    const md_status status = find_box(trajectory, &first, err);
    md_stored_frame_free(&first);
    return status;
}

static md_status fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    size_t taken;
    MD_TRY(md_trajectory_take_lines(trajectory, frame, lines_of_positions(trajectory) + trajectory->has_cell,
                                    &taken, err));
    trajectory->ended = taken == 0;
    return MD_OK;
}

static md_status read_line(md_text *text, double value[PER_LINE], size_t *count, md_error *err)
{
    md_word field[PER_LINE];
    if (!md_text_next_filled(text))
        return md_text_fail(text, err, "the file ends within a frame: it is cut short, or has other atoms");
    MD_TRY(md_text_fields(text, WIDTH, field, PER_LINE, count, err));
    for (size_t k = 0; k < *count; k++)
        MD_TRY(md_text_coordinate(text, field[k], "a coordinate", 1, &value[k], err));
    return MD_OK;
}

static md_status read_box(md_text *text, md_stored_frame *frame, md_error *err)
{
    double value[PER_LINE] = {0, 0, 0, 90, 90, 90};
    size_t count;
    MD_TRY(read_line(text, value, &count, err));
    if ((count != 3 && count != 6) || value[0] < 0 || value[1] < 0 || value[2] < 0)
        return md_text_fail(text, err, "expected a box; does the file have other atoms than the topology?");
    frame->cell_lacks_angles = count == 3;
    if (value[0] > 0)
        frame->cell = md_cell_from_lengths(value, value + 3);
    return MD_OK;
}

static md_status decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err)
{
    md_text text = md_stored_frame_text(trajectory, frame);
    const size_t numbers = 3 * trajectory->atoms;
    for (size_t first = 0; first < numbers; first += PER_LINE) {
        double value[PER_LINE];
        size_t count;
        MD_TRY(read_line(&text, value, &count, err));
        const size_t expected = numbers - first < PER_LINE ? numbers - first : PER_LINE;
        if (count != expected)
            return md_text_fail(&text, err,
                                "for the topology's %zu atoms, expected %zu numbers but found %zu",
                                trajectory->atoms, expected, count);
        for (size_t k = 0; k < count; k++)
            frame->position[(first + k) / 3].at[(first + k) % 3] = value[k];
    }
    return trajectory->has_cell ? read_box(&text, frame, err) : MD_OK;
}

const md_trajectory_format md_mdcrd_format = {"an Amber trajectory", .is_text = true, .open = open_file,
                                              .fetch = fetch, .decode = decode};
