// Accesses beside a watched range, each of which the host must be led over without harm.
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "races.h"

static volatile long sink;

static char *pinned_pages(size_t count) { return (char *)pinned_ints(count * getpagesize() / sizeof(int)); }

static void download(char *host, size_t bytes) {
    cuMemcpyAsync(address(host), address(device_ints()), bytes, new_stream());
}

typedef long unaligned __attribute__((aligned(1)));

CASE(one_store_meets_two_watched_pages) {
    char *pages = pinned_pages(2), *border = pages + getpagesize();
    download(pages, 64);
    cuMemcpyAsync(address(border + 64), address(device_ints()), 64, new_stream());  // earlier
    for (long i = 0; i < 20; i++) *(volatile unaligned *)(border - 4) += i << 32 | i;
    printf("%lx\n", *(volatile unaligned *)(border - 4));
    if (wrong) sink = border[64];  // later: the host reads
}

static char *guarded;

static void open_guarded(int, siginfo_t *, void *context) {
    sigset_t now;
    pthread_sigmask(SIG_BLOCK, nullptr, &now);
    printf("%d %d\n", sigismember(&now, SIGUSR1), sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1));
    mprotect(guarded, getpagesize(), PROT_READ | PROT_WRITE);
}

CASE(store_goes_on_into_a_page_that_the_program_guards) {
    const size_t page = getpagesize();
    char *pages = (char *)mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guarded = pages + page, page, PROT_NONE);
    struct sigaction action = {};
    action.sa_sigaction = open_guarded;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
    cuMemHostRegister(pages, page, 0);
    cuMemcpyAsync(address(pages), address(device_ints()), 64, new_stream());  // earlier
    *(volatile unaligned *)(guarded - 4) = 0x123456789abc;
    printf("%lx\n", *(volatile unaligned *)(guarded - 4));
    if (wrong) sink = pages[0];  // later: the host reads
}

CASE(string_begins_just_after_a_copy) {
    char *text = pinned_pages(1);
    memset(text + 72, 'x', 100);
    download(text + 8, 64);
    printf("%zu %td\n", strlen(text + 72 + sink), strchr(text + 72, sink) - text);
}

CASE(string_lies_between_two_copies) {
    static struct job {
        float first;
        char name[24];
        float last;
    } other = {0, "the first job"};
    job *own = (job *)memcpy(pinned_pages(1), &other, sizeof other);
    download((char *)&own->first, 4);
    download((char *)&own->last, 4);
    printf("%d %td\n", strcmp(own->name, other.name + sink), strchr(own->name, 'j' + sink) - own->name);
}

CASE(memory_is_cleared_beside_a_copy) {
    char *buffer = (char *)memset(pinned_pages(1), 1, 4096);
    cuMemcpyAsync(address(buffer), address(device_ints()), 64, new_stream());  // earlier
    memset(buffer + 64, 0, 3000 + sink);
    printf("%d %d %d\n", buffer[64], buffer[3063], buffer[3064]);
    if (wrong) sink = buffer[63];  // later: the host reads
}

static void add_in_threads(long *total, void (*add)(long *total)) {
    std::thread workers[2];
    for (std::thread &worker : workers) {
        worker = std::thread([=] {
            for (int turn = 0; turn < 20'000; turn++) add(total);
        });
    }
    for (std::thread &worker : workers) worker.join();
    printf("%ld\n", *total);
}

CASE(atomics_beside_a_copy) {
    char *buffer = pinned_pages(1);
    download(buffer, 64);
    add_in_threads((long *)(buffer + 128), [](long *total) { __atomic_fetch_add(total, 1, __ATOMIC_RELAXED); });
}

#ifdef __aarch64__
CASE(registered_by_a_tagged_pointer) {
    prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0);
    char *tagged = (char *)((uintptr_t)aligned_alloc(getpagesize(), getpagesize()) | UINT64_C(0x2a) << 56);
    cuMemHostRegister(tagged, getpagesize(), 0);
    download(tagged, 4);
    *(volatile char *)(tagged + 64) = 7;
    printf("%d\n", tagged[64]);
}

static void add_exclusively(long *total, const long *amount) {
    asm volatile("1: ldxr x9, [%0]; ldr x10, [%1]; add x9, x9, x10; stxr w10, x9, [%0]; cbnz w10, 1b" ::"r"(total),
                 "r"(amount)
                 : "x9", "x10", "memory");
}

CASE(exclusive_pairs_beside_copies) {
    static long one = 1, unwatched;
    static long *watched_one = (long *)pinned_pages(1) + 16;
    char *read = pinned_pages(1), *written = pinned_pages(1);
    *watched_one = 1;
    download((char *)watched_one - 128, 64);
    download(written, 64);
    cuMemcpyAsync(address(device_ints()), address(read), 64, new_stream());
    add_in_threads((long *)(written + 128), [](long *total) { add_exclusively(total, &one); });
    add_in_threads((long *)(read + 128), [](long *total) { add_exclusively(total, &one); });
    add_in_threads(&unwatched, [](long *total) { add_exclusively(total, watched_one); });
}
#endif
