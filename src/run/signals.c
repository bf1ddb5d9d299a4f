#include "run/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

static volatile sig_atomic_t received;

static void note_signal(int number)
{
    received = number;
}

/* A second SIGINT ends the program at once. The others often come twice, to a process and to its group.
 * Without SIGXFSZ, a limit on the size of files is reported like a full disk. */
static const struct {
    int number;
    const char *name;
    struct sigaction action;
} handled[] = {{SIGTERM, "SIGTERM", {.sa_handler = note_signal, .sa_flags = SA_RESTART}},
               {SIGINT, "SIGINT", {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_RESETHAND}},
               {SIGUSR1, "SIGUSR1", {.sa_handler = note_signal, .sa_flags = SA_RESTART}},
               {SIGXFSZ, "SIGXFSZ", {.sa_handler = SIG_IGN}}};
enum { SIGNALS = sizeof handled / sizeof *handled };

static struct sigaction earlier[SIGNALS];
static bool catching, held;

void md_signals_catch(void)
{
    for (int s = 0; !catching && s < SIGNALS; s++)
        sigaction(handled[s].number, &handled[s].action, &earlier[s]);
    catching = true;
}

void md_signals_hold(bool hold)
{
    held = hold;
    md_signals_release();
}

void md_signals_release(void)
{
    if (held)
        return;
    for (int s = 0; catching && s < SIGNALS; s++)
        sigaction(handled[s].number, &earlier[s], NULL);
    catching = false;
    received = 0;
}

const char *md_signal_received(void)
{
    for (int s = 0; s < SIGNALS; s++)
        if (handled[s].number == received)
            return handled[s].name;
    return NULL;
}
