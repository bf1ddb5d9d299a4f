#include "replica/company.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_BYTES = 16 << 20 };

typedef struct {
    pthread_mutex_t turn;
    pthread_cond_t news;
    md_companion *resident; /* whose folder the process is in */
    bool called_off;
    void (*work)(void *context, md_companion *member, int index);
    void *context;
} company;

struct md_companion {
    company *company;
    int index, folder;
    pthread_t thread;
};

static int open_present_folder(void)
{
    return open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Going on in another replica's folder would overwrite its files. Neither call fails while the user may
 * search both folders, since a descriptor is freed first. */
static void move_in(md_companion *member)
{
    md_companion *last = member->company->resident;
    if (last == member)
        return;
    close(last->folder);
    if ((last->folder = open_present_folder()) < 0 || fchdir(member->folder) != 0)
        abort();
    member->company->resident = member;
}

void md_companion_step_aside(void *member, bool aside)
{
    md_companion *own = member;
    if (aside) {
        pthread_mutex_unlock(&own->company->turn);
    } else {
        pthread_mutex_lock(&own->company->turn);
        move_in(own);
    }
}

void md_companion_sleep(md_companion *member)
{
    pthread_cond_wait(&member->company->news, &member->company->turn);
    move_in(member);
}

void md_companion_wake_all(md_companion *member)
{
    pthread_cond_broadcast(&member->company->news);
}

static void *run_member(void *member)
{
    md_companion *own = member;
    md_companion_step_aside(own, false);
    if (!own->company->called_off)
        own->company->work(own->company->context, own, own->index);
    md_companion_step_aside(own, true);
    return NULL;
}

/* The caller works as the first member. One past the last keeps the folder that it came from. */
static md_status run_members(company *all, md_companion *members, int count, md_error *err)
{
    for (int m = 0; m <= count; m++)
        members[m].company = all, members[m].index = m;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&all->turn);
    int started = 1, fault = 0;
    while (started < count &&
           !(fault = pthread_create(&members[started].thread, &attributes, run_member, &members[started])))
        started++;
    all->called_off = fault;
    pthread_mutex_unlock(&all->turn);
    pthread_attr_destroy(&attributes);
    run_member(members);
    for (int m = 1; m < started; m++)
        pthread_join(members[m].thread, NULL);
    move_in(&members[count]);
    return fault ? md_fail(err, MD_FAILED, "cannot start a thread for each replica: %s", strerror(fault))
                 : MD_OK;
}

md_status md_company_run(int count, void (*work)(void *context, md_companion *member, int index),
                         void *context, md_error *err)
{
    md_companion *members = calloc((size_t)count + 1, sizeof *members);
    if (!members)
        return md_out_of_memory(err);
    company all = {
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, &members[count], false, work, context};
    int opened = 0;
    while (opened <= count && (members[opened].folder = open_present_folder()) >= 0)
        opened++;
    const md_status status =
        opened > count ? run_members(&all, members, count, err)
                       : md_fail(err, MD_FAILED, "cannot open the current folder: %s", strerror(errno));
    while (opened)
        close(members[--opened].folder);
    free(members);
    return status;
}
