/* signals.h: the signals that ask a job to write a checkpoint and stop. They belong to the whole process. */
#ifndef ANYMD_RUN_SIGNALS_H
#define ANYMD_RUN_SIGNALS_H

#include <stdbool.h>

/* While they are held, as for a batch of jobs, releasing them does nothing. */
void md_signals_hold(bool hold);

void md_signals_catch(void);
/* Does nothing unless they are being caught. */
void md_signals_release(void);

/* The name of the one that has come; NULL for none. */
const char *md_signal_received(void);

#endif
