#include "atoms/pieces.h"

/* In bonds. Along a protein, each bond passes on about a third of a missing pull. */
enum { MARGIN = 14, DOUBLE_MARGIN = 25, FEWEST_OWNED = 16 };

typedef struct {
    int32_t degree, link[MD_NETWORK_COLOURS];
    double inverse_mass;
    int32_t place; /* 1 + its number in the piece at hand, or zero */
} joint;

typedef struct {
    const md_network_link *links;
    joint *joints;
    int32_t *link_place; /* as joint.place */
    int margin, room;
    MD_LIST(md_piece) pieces;
    MD_LIST(md_piece_atom) piece_atoms;
    MD_LIST(md_piece_link) piece_links;
    MD_LIST(md_seam) seams;

    /* The piece at hand. */
    int32_t atom_count, link_count;
    int32_t atom[MD_PIECE_ITEMS], link[MD_PIECE_ITEMS];
} cutting;

static bool take_atom(cutting *work, int32_t atom)
{
    if (work->joints[atom].place)
        return true;
    if (work->atom_count == work->room)
        return false;
    work->atom[work->atom_count++] = atom;
    work->joints[atom].place = work->atom_count;
    return true;
}

static bool take_link(cutting *work, int32_t link)
{
    const int32_t *end = work->links[link].end;
    if (work->link_place[link])
        return true;
    if (work->link_count == work->room ||
        work->joints[end[0]].degree + work->joints[end[1]].degree - 2 > MD_PIECE_TUGS ||
        md_max(work->joints[end[0]].degree, work->joints[end[1]].degree) > MD_PIECE_TUGS)
        return false;
    work->link[work->link_count++] = link;
    work->link_place[link] = work->link_count;
    return take_atom(work, end[0]) && take_atom(work, end[1]);
}

/* Makes the piece at hand of these atoms and their margin. False if they do not fit. */
static bool gather_piece(cutting *work, int32_t first, int32_t owned)
{
    for (; work->atom_count; work->atom_count--)
        work->joints[work->atom[work->atom_count - 1]].place = 0;
    for (; work->link_count; work->link_count--)
        work->link_place[work->link[work->link_count - 1]] = 0;
    bool fits = true;
    for (int32_t a = 0; fits && a < owned; a++)
        fits = take_atom(work, first + a);
    for (int32_t depth = 0, next = 0; depth < work->margin; depth++)
        for (const int32_t end = work->atom_count; fits && next < end; next++) {
            const joint *at = &work->joints[work->atom[next]];
            for (int k = 0; fits && k < at->degree; k++)
                fits = take_link(work, at->link[k]);
        }
    return fits;
}

/* Appends the piece's links at `atom`, but for `own`, whose end `side` that atom is. */
static int list_tugs(const cutting *work, md_tugs *tugs, int count, int32_t atom, int32_t own, int side)
{
    const joint *at = &work->joints[atom];
    for (int k = 0; k < at->degree; k++) {
        const int32_t link = at->link[k], place = work->link_place[link];
        if (link != own && place)
            tugs->of[count++] = (uint16_t)((place - 1) * MD_TUG_LINK + MD_TUG_PRESENT + side * MD_TUG_SIDE +
                                           (work->links[link].end[1] == atom) * MD_TUG_FORWARD);
    }
    return count;
}

static md_status keep_piece(cutting *work, int32_t batch, int32_t owned, md_error *err)
{
    md_piece piece = {.batch = batch,
                      .owned = owned,
                      .first_atom = (int32_t)work->piece_atoms.count,
                      .atoms = work->atom_count,
                      .first_link = (int32_t)work->piece_links.count,
                      .links = work->link_count};
    for (int32_t a = 0; a < work->atom_count; a++) {
        md_piece_atom atom = {.inverse_mass = work->joints[work->atom[a]].inverse_mass,
                              .atom = work->atom[a]};
        piece.tugs = md_max(piece.tugs, list_tugs(work, &atom.tugs, 0, atom.atom, -1, 1));
        MD_TRY(md_list_push(&work->piece_atoms, err, atom));
    }
    for (int32_t k = 0; k < work->link_count; k++) {
        const md_network_link *given = &work->links[work->link[k]];
        md_piece_link link = {.link = work->link[k], .seam = -1};
        for (int side = 0, count = 0; side < 2; side++) {
            link.end[side] = work->joints[given->end[side]].place - 1;
            count = list_tugs(work, &link.tugs, count, given->end[side], link.link, side);
            piece.tugs = md_max(piece.tugs, count);
        }
        if (link.end[0] < owned && link.end[1] >= owned) {
            link.seam = (int32_t)work->seams.count;
            MD_TRY(md_list_push(&work->seams, err,
                                (md_seam){{given->end[0], given->end[1]}, .length2 = given->length2}));
        }
        MD_TRY(md_list_push(&work->piece_links, err, link));
    }
    return md_list_push(&work->pieces, err, piece);
}

/* A batch that cannot be cut gets one empty piece, whose team then solves it in device memory. */
static md_status cut_batch(cutting *work, md_network_batch *batch, int32_t number, int32_t size,
                           md_error *err)
{
    const size_t pieces = work->pieces.count, atoms = work->piece_atoms.count,
                 links = work->piece_links.count;
    batch->first_seam = (int32_t)work->seams.count;
    const bool whole = gather_piece(work, batch->first_atom, batch->end_atom - batch->first_atom);
    for (int32_t first = batch->first_atom, owned; first < batch->end_atom; first += owned) {
        owned = whole ? batch->end_atom - first : md_min(size, batch->end_atom - first);
        bool fits;
        while (!(fits = gather_piece(work, first, owned)) && owned > FEWEST_OWNED)
            owned -= owned / 8;
        if (!fits) {
            work->pieces.count = pieces, work->piece_atoms.count = atoms, work->piece_links.count = links;
            work->seams.count = (size_t)batch->first_seam;
            MD_TRY(md_list_push(&work->pieces, err, (md_piece){.batch = number}));
            break;
        }
        MD_TRY(keep_piece(work, number, owned, err));
    }
    batch->end_seam = (int32_t)work->seams.count;
    for (size_t p = pieces; p < work->pieces.count; p++)
        work->pieces.at[p].part = (int32_t)(p - pieces),
        work->pieces.at[p].parts = (int32_t)(work->pieces.count - pieces);
    return MD_OK;
}

md_status md_pieces_create(md_network_view *view, md_memory *memory, md_network_batch *batches,
                           const md_network_link *links, int32_t size, md_error *err)
{
    const md_network_batch *last = &batches[view->batches - 1];
    const int32_t link_count = last->first_link[MD_NETWORK_COLOURS];
    cutting work = {links, md_memory_scratch(memory, (size_t)last->end_atom, sizeof(joint)),
                    md_memory_scratch(memory, (size_t)link_count, sizeof(int32_t)),
                    .margin = memory->real_size == sizeof(double) ? DOUBLE_MARGIN : MARGIN,
                    .room = MD_PIECE_ROOM(memory->shape.team_bytes)};
    md_status status = md_memory_status(memory, err);
    for (int32_t k = 0; status == MD_OK && k < 2 * link_count; k++) {
        joint *at = &work.joints[links[k / 2].end[k % 2]];
        at->link[at->degree++] = k / 2;
        at->inverse_mass = links[k / 2].inverse_mass[k % 2];
    }
    for (int32_t b = 0; status == MD_OK && b < view->batches; b++)
        status = cut_batch(&work, &batches[b], b, size, err);
    if (status == MD_OK) {
        view->pieces = (int32_t)work.pieces.count, view->seams = (int32_t)work.seams.count;
        view->piece = md_memory_copy(memory, work.pieces.at, work.pieces.count, sizeof(md_piece));
        view->piece_atom =
            md_memory_copy(memory, work.piece_atoms.at, work.piece_atoms.count, sizeof(md_piece_atom));
        view->piece_link =
            md_memory_copy(memory, work.piece_links.at, work.piece_links.count, sizeof(md_piece_link));
        view->seam = md_memory_copy(memory, work.seams.at, work.seams.count, sizeof(md_seam));
    }
    free(work.joints);
    free(work.link_place);
    md_list_free(&work.pieces);
    md_list_free(&work.piece_atoms);
    md_list_free(&work.piece_links);
    md_list_free(&work.seams);
    return status;
}
