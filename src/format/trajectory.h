/* trajectory.h: reading stored frames, in any format. A frame is first fetched, which goes through the file
 * in order, and then decoded, which several threads may do at once for different frames. */
#ifndef ANYMD_FORMAT_TRAJECTORY_H
#define ANYMD_FORMAT_TRAJECTORY_H

#include "format/gromacs/binary.h"
#include "format/text.h"
#include "model/cell.h"

/* In the model's units. Start with zeros; it may be used for one frame after another. */
typedef struct {
    int64_t number; /* from one */
    md_vec *position;
    md_cell cell;           /* not periodic if the frame has none */
    bool cell_lacks_angles; /* it is then rectangular */
    bool has_step, has_time;
    int64_t step;
    double time;

    /* From the fetching to the decoding. */
    MD_LIST(char) bytes;
    size_t lines_before;
} md_stored_frame;

typedef struct md_trajectory md_trajectory;

/* Unless the format is text, the file's name and the frame's number are put before each message. */
typedef struct {
    const char *name; /* as in "this is not ..." */
    bool is_text;
    md_status (*open)(md_trajectory *trajectory, md_error *err); /* may be NULL */
    /* Sets `ended` in place of fetching a frame after the last. */
    md_status (*fetch)(md_trajectory *trajectory, md_stored_frame *frame, md_error *err);
    md_status (*decode)(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err); /* or NULL */
    void (*close)(md_trajectory *trajectory);                                                    /* or NULL */
} md_trajectory_format;

extern const md_trajectory_format md_xtc_format, md_trr_format, md_gro_format, md_netcdf_format,
    md_mdcrd_format, md_dcd_format;

struct md_trajectory {
    const md_trajectory_format *format;
    char *path;
    size_t atoms;
    md_binary in;
    int64_t frames; /* fetched so far */
    size_t lines;   /* likewise */
    bool ended;

    /* What the formats find as they open the file. */
    bool has_cell;
    struct {
        bool swapped, has_fourth_axis;
    } dcd;
    struct {
        bool open;
        int id;
        size_t frames;
    } netcdf;
};

/* Every frame must hold `atoms` atoms. Close it whatever the result; a zeroed trajectory is closed. */
md_status md_trajectory_open(md_trajectory *trajectory, const md_trajectory_format *format, const char *path,
                             size_t atoms, md_error *err);
void md_trajectory_close(md_trajectory *trajectory);

/* After the last frame it sets `ended`, and there is nothing to decode. A file without frames is an error. */
md_status md_trajectory_fetch(md_trajectory *trajectory, md_stored_frame *frame, md_error *err);
md_status md_trajectory_decode(const md_trajectory *trajectory, md_stored_frame *frame, md_error *err);
void md_stored_frame_free(md_stored_frame *frame);

/* The rest is for the formats. */
md_status md_trajectory_check_atoms(const md_trajectory *trajectory, int64_t atoms, md_error *err);
/* Fails if a read of `in` has. */
md_status md_trajectory_check_whole(const md_trajectory *trajectory, md_error *err);

/* Adds the file's next bytes to the frame's. Zeros follow them, which a decoder may read. */
enum { MD_FRAME_PADDING = 128 };
md_status md_trajectory_take_bytes(md_trajectory *trajectory, md_stored_frame *frame, uint64_t size,
                                   md_error *err);
/* Adds a line, and more until `count` were not blank or the file ends. Gives how many were not. */
md_status md_trajectory_take_lines(md_trajectory *trajectory, md_stored_frame *frame, size_t count,
                                   size_t *taken, md_error *err);
/* The frame's lines, which reading them changes. It needs no closing. */
md_text md_stored_frame_text(const md_trajectory *trajectory, const md_stored_frame *frame);

#endif
