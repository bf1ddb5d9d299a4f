/* fields.h: the members of the model's structs. Resuming, replica exchange and checkpoints all go by these
 * tables, so a new member needs one row in fields.c. `.ci/run layers` fails if it has none. */
#ifndef ANYMD_MODEL_FIELDS_H
#define ANYMD_MODEL_FIELDS_H

#include "model/schema.h"

/* Each member of the first two has a topic. */
extern const md_schema md_system_schema, md_protocol_schema;
extern const md_schema md_parameters_schema, md_measurement_schema;

#endif
