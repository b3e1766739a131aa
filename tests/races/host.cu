// The host as a party, and all that it must still be able to do.
#include <aio.h>
#include <fcntl.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

#include "races.h"

static volatile int sink;

static void download(int *host, size_t bytes, CUstream stream) {
    static int *source = device_ints(1 << 14);
    cuMemcpyAsync(address(host), address(source), bytes, stream);
}

CASE(result_is_read_early) {
    int *result = pinned_ints(), *data = device_ints();
    CUstream stream = new_stream();
    cuMemcpyAsync(address(result), address(data), BYTES, stream);  // earlier
    if (!wrong) cuStreamSynchronize(stream);
    for (int i = 0; i < COUNT; i++) sink += result[i];  // later: the host reads
}

CASE(source_is_refilled_early) {
    int *batch = pinned_ints(), *data = device_ints();
    cuMemcpyAsync(address(data), address(batch), BYTES / 2, new_stream());  // earlier
    sink = batch[0];
    memset(batch + COUNT / 2 - wrong, 1, sink + 64);  // later: the host writes
}

CASE(managed_memory_is_read_early) {
    int *data = managed_ints();
    fill<<<1, 32>>>(data, 2);  // earlier
    sink = data[1];
    data[3] = 1;
    sink = data[5 - wrong];  // later: kernel fill
}

CASE(total_is_read_early) {
    int *total = managed_ints();
    count<<<1, 32>>>(total);  // earlier
    if (!wrong) cudaDeviceSynchronize();
    sink = *total;  // later: cudaStreamSynchronize
}

CASE(result_is_written_to_a_file_early) {
    int *result = pinned_ints(), *data = device_ints();
    FILE *file = fopen("/dev/null", "w");
    cuMemcpyAsync(address(result + 8), address(data), 64, new_stream());  // earlier
    printf("%zu\n", fwrite(result, sizeof(int), 8 + wrong, file));        // later: fwrite reads
}

CASE(registered_source_is_freed) {
    void *batch = aligned_alloc(getpagesize(), 1 << 20);
    int *data = device_ints();
    cuMemHostRegister(batch, 1 << 20, 0);
    cuMemcpyAsync(address(data), address(batch), BYTES, new_stream());  // earlier
    if (!wrong) cuMemHostUnregister(batch);
    free(batch);  // later: free frees
}

CASE(another_thread_has_waited) {
    int *result = pinned_ints();
    CUstream stream = new_stream();
    download(result, BYTES, stream);
    std::thread(cuStreamSynchronize, stream).join();
    sink = result[0];
}

CASE(system_calls_beside_a_copy) {
    int *buffer = pinned_ints(1024), *data = device_ints(), *ends = buffer + 100;
    cuMemcpyAsync(address(buffer), address(data), 64, new_stream());  // earlier
    iovec *list = (iovec *)(buffer + 200);
    *list = {buffer + 300, 8};
    msghdr message = {};
    message.msg_iov = list;
    message.msg_iovlen = 1;
    printf("%d", socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    printf(" %zd", write(ends[0], buffer + 400, 32));
    printf(" %zd", read(ends[1], buffer + 500, 8));
    printf(" %zd", readv(ends[1], list, 1));
    printf(" %zd", recvmsg(ends[1], &message, 0));
    printf(" %ld", syscall(SYS_read, ends[1], buffer + 500, 8));
    printf(" %zd", readv(ends[1], (iovec *)8, 1 + sink));
    printf(" %d\n", stat(strcpy((char *)(buffer + 600), "/"), (struct stat *)(buffer + 700)));
    if (wrong) sink = buffer[2];  // later: the host reads
}

CASE(read_that_began_before_the_copy) {
    int *buffer = pinned_ints(), ends[2];
    if (pipe(ends)) return;
    std::thread reader([&] { printf("%zd\n", read(ends[0], buffer + 100, 4)); });
    usleep(50'000);
    download(buffer, 64, new_stream());
    sink = write(ends[1], "word", 4);
    reader.join();
}

CASE(semaphore_beside_a_copy) {
    int *buffer = pinned_ints();
    sem_t *semaphore = (sem_t *)(buffer + 128);
    sem_init(semaphore, 0, 0);
    download(buffer, 64, new_stream());
    std::thread waiter([&] { printf("%d\n", sem_wait(semaphore)); });
    usleep(50'000);
    sem_post(semaphore);
    waiter.join();
}

static int *neighbour;
static char *own_page;

static void handle(int number) {
    ++*neighbour;
    if (number == SIGSEGV) mprotect(own_page, 4096, PROT_READ | PROT_WRITE);
}

CASE(handlers_beside_a_copy) {
    int *buffer = pinned_ints(), *data = device_ints();
    neighbour = buffer + 100;
    own_page = (char *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {}, old;
    action.sa_handler = handle;
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, nullptr);
    cuMemcpyAsync(address(buffer), address(data), 64, new_stream());  // earlier
    sigaction(SIGTRAP, &action, nullptr);
    action.sa_flags = SA_RESETHAND;
    sigaction(SIGSEGV, &action, nullptr);
    raise(SIGUSR1);
    raise(SIGTRAP);
    *(volatile char *)own_page = 1;
    sigaction(SIGUSR1, nullptr, &old);
    printf("%d %d\n", *neighbour, sigismember(&old.sa_mask, SIGSEGV));
    if (wrong) sink = buffer[2];  // later: the host reads
}

CASE(thread_that_blocks_all_signals) {
    int *buffer = pinned_ints();
    download(buffer, 64, new_stream());
    std::thread([&] {
        sigset_t all, now;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        buffer[100] = 7;
        pthread_sigmask(SIG_BLOCK, nullptr, &now);
        printf("%d %d\n", buffer[100], sigismember(&now, SIGSEGV));
    }).join();
}

CASE(ignored_signals) {
    int *buffer = pinned_ints();
    signal(SIGTRAP, SIG_IGN);
    download(buffer, 64, new_stream());
    raise(SIGTRAP);
    buffer[100] = 7;
    printf("%d\n", signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

CASE(threads_work_beside_copies) {
    int *buffer = pinned_ints(1024);
    CUstream stream = new_stream();
    std::thread workers[3];
    for (int i = 0; i < 3; i++) {
        workers[i] = std::thread([=] {
            for (int turn = 0; turn < 2'000'000; turn++) ((volatile int *)buffer)[100 + 100 * i] += 1;
        });
    }
    for (int turn = 0; turn < 300; turn++) {
        download(buffer, 64, stream);
        cuStreamSynchronize(stream);
    }
    for (std::thread &worker : workers) worker.join();
    printf("%d %d %d\n", buffer[100], buffer[200], buffer[300]);
}

CASE(child_reads_registered_memory) {
    const size_t page = getpagesize();
    int *buffer = (int *)memset(aligned_alloc(page, 2 * page), 0, 2 * page), status;
    cuMemHostRegister(buffer, 2 * page, 0);
    download(buffer, 64, new_stream());
    if (fork() == 0) _exit(write(1, buffer + 100, 0) + buffer[100]);
    wait(&status);
    printf("%d\n", status);
}

static void start_timer(void (*tick)(int), long microseconds) {
    itimerval timer = {{0, microseconds}, {0, microseconds}};
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &timer, nullptr);
}

CASE(timer_beside_a_kernel) {
    int *data = managed_ints();
    neighbour = data + 200;
    std::thread([] {}).join();  // malloc takes locks from now on
    fill<<<1, 32>>>(data, 1);
    start_timer(handle, 500);
    for (int i = 0; i < 2000; i++) ((volatile int *)data)[100] = i;
    for (int i = 0; i < 300'000; i++) {
        void *volatile block = malloc(5000);
        free(block);
    }
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGALRM);
    sigsuspend(&others);
    start_timer(SIG_IGN, 0);
}

CASE(new_thread_inherits_its_mask) {
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_BLOCK, &mask, nullptr);
    std::thread([&] { pthread_sigmask(SIG_BLOCK, nullptr, &mask); }).join();
    printf("%d\n", sigismember(&mask, SIGSEGV));
}

struct Queue {
    int result[16];
    std::mutex mutex;
    std::condition_variable changed;
    bool is_done;
};

CASE(lock_and_condition_beside_copies) {
    Queue *queue = new (pinned_ints()) Queue();
    CUstream stream = new_stream();
    signal(SIGUSR1, [](int) {});
    std::thread sleeper([&] {
        std::unique_lock<std::mutex> lock(queue->mutex);
        queue->changed.wait(lock, [&] { return queue->is_done; });
    });
    usleep(50'000);
    download(queue->result, 64, stream);
    pthread_kill(sleeper.native_handle(), SIGUSR1);
    usleep(50'000);
    std::thread rival([&] {
        for (int turn = 0; turn < 200'000; turn++) std::lock_guard<std::mutex> lock(queue->mutex);
    });
    for (int turn = 0; turn < 2000; turn++) {
        std::lock_guard<std::mutex> lock(queue->mutex);
        download(queue->result, 64, stream);
        cuStreamSynchronize(stream);
        queue->is_done = true;
    }
    queue->changed.notify_all();
    sleeper.join();
    rival.join();
}

CASE(long_string_beside_what_a_kernel_writes) {
    char *text = (char *)memset(pinned_ints(8192), 'x', 20000);
    fill<<<1, 32>>>((int *)(text + 30000), 1);
    printf("%s\n", text);
    puts(text);
}

CASE(string_ends_just_before_a_copy) {
    char *text = (char *)memset(pinned_ints(1024), 'x', 200);
    download((int *)(text + 208), 1024, new_stream());
    printf("%zu\n", strlen(text));
}

CASE(asynchronous_read_beside_a_copy) {
    int *buffer = pinned_ints();
    download(buffer, 64, new_stream());
    aiocb request = {};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_buf = buffer + 100;
    request.aio_nbytes = 16;
    aio_read(&request);
    while (aio_error(&request) == EINPROGRESS) continue;
    printf("%zd\n", aio_return(&request));
}

CASE(copy_is_queued_once_a_write_has_arrived) {
    int *buffer = pinned_ints(), there[2], back[2];
    CUstream stream = new_stream();
    char arrived[64];
    if (pipe(there) || pipe(back)) return;
    std::thread sender([&] {
        for (int turn = 0; turn < 1000; turn++) sink = write(there[1], buffer, 64) + read(back[0], arrived, 1);
    });
    for (int turn = 0; turn < 1000 && read(there[0], arrived, 64) == 64; turn++) {
        download(buffer, 64, stream);
        usleep(50);
        cuStreamSynchronize(stream);
        if (write(back[1], "x", 1) != 1) break;
    }
    sender.join();
}

CASE(wide_load_reaches_into_a_result) {
    int *result = pinned_ints(), *data = device_ints();
    cuMemcpyAsync(address(result + 4 - wrong), address(data), sizeof(int), new_stream());  // earlier
    sink = *(volatile long *)(result + 2);                                                 // later: the host reads
}

CASE(race_far_from_busy_pages) {
    int *buffer = pinned_ints(1 << 18);
    fill<<<1, 32>>>(buffer + 200'000, 1);  // earlier
    __atomic_fetch_add(buffer, 1, __ATOMIC_SEQ_CST);
    for (int i = 0; i < 20'000; i++) ((volatile int *)buffer)[i] = i;
    sink = buffer[199'999 + wrong];  // later: the host reads
}

CASE(text_is_printed_early) {
    char *text = (char *)pinned_ints();
    CUstream stream = new_stream();
    cuMemcpyAsync(address(text), address(device_ints()), 64, stream);  // earlier
    if (!wrong) cuStreamSynchronize(stream);
    printf("got %s, %d\n", text, wrong);  // later: the host reads
}

CASE(prints_beside_a_copy) {
    char *text = (char *)memset(pinned_ints(8192), 'x', 6000);
    download((int *)(text + 8000), 64, new_stream());
    int counts[] = {printf("%.3s%c|100%%s\n", text, 0), fprintf(stdin, "%s.", text), fflush(stdout),
                    dprintf(1, "%2$.*1$s\n", 5000, text), dprintf(-1, "%s.", text + 5990)};
    for (int each : counts) printf("%d\n", each);
    FILE *full = fopen("/dev/full", "w");
    setlinebuf(full);
    for (int turn = 0; turn < 3; turn++) printf("%d\n", fprintf(full, "%s %d\n", text + 5990, turn));
    printf("%d\n", fprintf(stdin, "%.*s", sink, text));
}

CASE(reader_is_cancelled) {
    static int ends[2];
    int *result = pinned_ints();
    pthread_t reader;
    cuMemcpyAsync(address(result + !wrong), address(device_ints()), 16, new_stream());  // earlier
    sink = pipe(ends);
    auto wait_for_bytes = [](void *buffer) { return (void *)read(ends[0], buffer, 64); };
    pthread_create(&reader, nullptr, wait_for_bytes, result + 100);
    usleep(50'000);
    pthread_cancel(reader);
    pthread_join(reader, nullptr);
    sink = result[0];  // later: the host reads
}

CASE(mask_outlasts_a_wait_without_it) {
    static sigset_t mask, none;
    signal(SIGUSR1, [](int) { sigprocmask(SIG_BLOCK, nullptr, &mask); });
    sigaddset(&mask, SIGSEGV);
    sigaddset(&mask, SIGUSR1);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_BLOCK, &mask, nullptr);
    raise(SIGUSR1);
    struct sigaction action;
    sigaction(SIGUSR1, nullptr, &action);
    action.sa_flags |= SA_NODEFER;
    sigemptyset(&action.sa_mask);
    sigaction(SIGUSR1, &action, nullptr);
    sigsuspend(&none);
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    printf("%d\n", sigismember(&mask, SIGSEGV));
}

CASE(jump_brings_the_mask_back) {
    static sigjmp_buf place;
    sigset_t mask;
    sigfillset(&mask);
    if (!sigsetjmp(place, 1)) {
        sigprocmask(SIG_BLOCK, &mask, nullptr);
        siglongjmp(place, 1);
    }
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    printf("%d\n", sigismember(&mask, SIGSEGV));
}

__managed__ int managed_total;
__managed__ volatile int managed_flag;

__global__ void count_managed() { atomicAdd(&managed_total, 1); }
__global__ void raise_managed_flag() { managed_flag = 1; }

CASE(managed_variable_is_read_early) {
    managed_total = 0;
    count_managed<<<1, 32>>>();  // earlier
    if (!wrong) raise_managed_flag<<<1, 1>>>();
    while (!wrong && !managed_flag) continue;
    printf("%d\n", managed_total);  // later: the host reads
}

__global__ void write_through(int *const *table) { **table = 1; }

CASE(managed_variable_behind_a_loaded_pointer) {
    int *variable = &managed_total, **table = (int **)device_ints();
    cuMemcpyHtoD(address(table), &variable, sizeof variable);
    write_through<<<1, 1>>>(table);  // earlier
    if (!wrong) cuCtxSynchronize();
    printf("%d\n", managed_total);  // later: the host reads
}
