#include "offload/post.h"

#include "offload/memory.h"
#include "offload/vendors.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

#define LONGEST_STAY 0.5 /* s; a display may share the GPU */

/* A region that gets few orders has cost more than it saved, so the next launches do without. */
enum { ORDERS_THAT_PAY = 3, LAUNCHES_WITHOUT = 32 };

static struct {
    md_memory memory;
    md_post post;
    bool has_thread;
    sem_t begin, ended;

    md_post_region *region; /* NULL if there is none */
    uint64_t first_order[MD_ORDER_WORDS];
    double began;
    int orders, rest;
} office;

static void *run_regions(void *unused)
{
    for (;;) {
        if (sem_wait(&office.begin))
            continue;
        office.region(&office.memory.device, office.post, office.first_order);
        sem_post(&office.ended);
    }
    return unused;
}

/* Signals stay with the user's threads. */
static bool start_thread(void)
{
    sigset_t all, before;
    pthread_t thread;
    sem_init(&office.begin, 0, 0);
    sem_init(&office.ended, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&thread, NULL, run_regions, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started && pthread_detach(thread) == 0;
}

static bool open_office(const md_device *device)
{
    if (office.post.box && office.memory.device.number != device->number) {
        md_mail_free(&office.memory, (void *)office.post.box);
        md_memory_release_all(&office.memory);
        office.post = (md_post){0};
    }
    if (!office.post.box) {
        office.memory = (md_memory){.device = *device};
        office.post = (md_post){md_mail_new(&office.memory, sizeof(md_post_box)),
                                md_memory_new(&office.memory, 1, sizeof(md_relay))};
    }
    office.has_thread = office.has_thread || start_thread();
    return office.post.box && !office.memory.failure && office.has_thread;
}

static void forget_region(void)
{
    office.region = NULL;
    if (office.orders < ORDERS_THAT_PAY && omp_get_wtime() - office.began < LONGEST_STAY)
        office.rest = LAUNCHES_WITHOUT;
}

static const void *await_reply(void)
{
    const uint32_t *replied = &office.post.box->replied;
    while (office.region && !__atomic_load_n(replied, __ATOMIC_ACQUIRE)) {
        if (sem_trywait(&office.ended) == 0)
            forget_region();
        else if (!office.orders) /* the other thread may need this core to start the region */
            sched_yield();
    }
    office.orders++;
    return __atomic_load_n(replied, __ATOMIC_ACQUIRE) ? office.post.box->reply : NULL;
}

const void *md_post_start(const md_device *device, md_post_region *region, const void *order, size_t bytes)
{
    if (!device->takes_post || (office.rest && office.rest--) || !open_office(device))
        return NULL;
    office.memory.device = *device;
    memcpy(office.first_order, order, bytes);
    office.post.box->posted = MD_POSTED_NOTHING, office.post.box->replied = 0;
    office.region = region, office.began = omp_get_wtime(), office.orders = 0;
    md_nvidia_spin(false); /* so that the other thread sleeps while it waits */
    sem_post(&office.begin);
    const void *reply = await_reply();
    md_nvidia_spin(true);
    return reply;
}

const void *md_post_send(const md_device *device, md_post_region *region, const void *order, size_t bytes)
{
    if (office.region != region || office.memory.device.number != device->number ||
        omp_get_wtime() - office.began > LONGEST_STAY)
        return NULL;
    memcpy(office.post.box->order, order, bytes);
    office.post.box->replied = 0;
    __atomic_store_n(&office.post.box->posted, MD_POSTED_ORDER, __ATOMIC_RELEASE);
    return await_reply();
}

void md_post_end(void)
{
    if (!office.region)
        return;
    __atomic_store_n(&office.post.box->posted, MD_POSTED_LEAVE, __ATOMIC_RELEASE);
    while (sem_trywait(&office.ended))
        sched_yield();
    forget_region();
}

void md_post_make_room(void)
{
#pragma omp critical(constant_view)
    md_post_end();
}
