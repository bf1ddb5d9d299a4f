/* domains.h: one system over the processes of MD_CIRCLE_SYSTEM. The first, the leader, runs the job as it
 * would alone, and holds the whole system. Every rank, the leader too, has a part of it; see portion.h. */
#ifndef ANYMD_DOMAIN_DOMAINS_H
#define ANYMD_DOMAIN_DOMAINS_H

#include "engine/simulation.h"
#include "replica/transport.h"

/* On the leader, this gives md_options.split. Any other rank works in here until it is dismissed, and then
 * gets NULL. */
md_split *md_domains_join(const md_process *process);
/* After the simulation's end, whether or not there was one. NULL is harmless. */
void md_domains_dismiss(md_split *split);

#endif
