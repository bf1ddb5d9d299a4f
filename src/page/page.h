/* page.h: HTML pages and SVG pictures that need no other file and no network. Errors in writing stick to the
 * output, and md_output_close reports them. */
#ifndef ANYMD_PAGE_PAGE_H
#define ANYMD_PAGE_PAGE_H

#include "format/output.h"

enum { MD_PAGE_COLOURS = 7 }; /* classes c0 and up, which colour-blind readers can tell apart */

/* Refuses a path that cannot be written or is one of the inputs and, unless `force` is set, one that holds
 * anything but an earlier page or picture. */
md_status md_page_check_path(const char *path, char *const *inputs, int input_count, bool force,
                             md_error *err);

/* After md_page_open or md_picture_open succeeds, the matching close must follow. */
md_status md_page_open(md_output *page, const char *path, const char *title, md_error *err);
md_status md_page_close(md_output *page, md_error *err);
md_status md_picture_open(md_output *picture, const char *path, int width, int height, md_error *err);
md_status md_picture_close(md_output *picture, md_error *err);

/* Any bytes, as text that is safe between tags and in a quoted attribute. */
void md_page_text(md_output *page, const char *text);
/* The same between an opening tag, which may have attributes, and its closing tag. */
void md_page_element(md_output *page, const char *tag, const char *text);

/* A number with commas between thousands, a true minus sign, and an exponent if it would be very long. */
typedef struct {
    char text[48];
} md_numeral;

md_numeral md_numeral_of(double value, int decimals);
/* The decimals that show `digits` digits of a value of this size. */
int md_decimals_for(double size, int digits);

#endif
