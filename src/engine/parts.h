/* parts.h: numbers for the parts of parts.def. */
#ifndef ANYMD_ENGINE_PARTS_H
#define ANYMD_ENGINE_PARTS_H

#define MD_TERM_NUMBER(name) MD_TERM_NUMBER_##name

enum {
#define MD_FORCE_TERM(name, stages) MD_TERM_NUMBER(name),
#include "engine/parts.def"
    MD_TERM_COUNT
};

enum {
#define MD_ACTION(name) MD_ACTION_NUMBER_##name,
#include "engine/parts.def"
    MD_ACTION_COUNT
};

#endif
