/* What a program can ask of the loader. It is built as a program, a library and a plug-in; see
 * intercept/loader_test.c. CONSTRUCTOR and DESTRUCTOR name a scenario to run there. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cudaFree(void *pointer);
int cuMemFree_v2(void *pointer);

static void keeps_dlerror(void) {
    dlopen("libabsent.so", RTLD_NOW);
    signal(SIGPIPE, SIG_DFL);
    setenv("ANY", "1", 1);
    cuInit(0);
    cuMemFree_v2((void *)1);  // here: loader_free
    puts(dlerror() ?: "no error");
}

static void *call_cuda(void *unused) {
    cuDriverGetVersion(&(int){0});
    cuMemFree_v2((void *)1);
    return unused;
}

static void waits_for_worker(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, call_cuda, NULL);
    puts(pthread_timedjoin_np(worker, NULL, &(struct timespec){time(NULL) + 30}) == 0 ? "ended" : "stuck");
}

static int wait_in_callback(struct dl_phdr_info *info, size_t size, void *data) { return waits_for_worker(), 1; }

static void print_place(void *function) {
    Dl_info plain;
    Dl_info extended;
    struct link_map *map;
    dladdr(function, &plain);
    dladdr1(function, &extended, (void **)&map, RTLD_DL_LINKMAP);
    printf("%s %s %s %d\n", plain.dli_fname, map->l_name, plain.dli_sname ?: "-", plain.dli_saddr == function);
}

static void asks_for_places(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    print_place(cuInit);
    print_place(cudaFree);
    print_place(dlsym(driver, "cuMemAlloc_v2"));
    print_place(setenv);
    printf("%d\n", dlsym(driver, "cuInit") == cuInit);
}

int scenario_run(const char *name) {
    if (strcmp(name, "dlerror") == 0) keeps_dlerror();
    if (strcmp(name, "worker") == 0) waits_for_worker();
    if (strcmp(name, "callback") == 0) dl_iterate_phdr(wait_in_callback, NULL);
    if (strcmp(name, "dladdr") == 0) asks_for_places();
    return 0;
}

__attribute__((constructor)) static void at_start(void) { scenario_run(getenv("CONSTRUCTOR") ?: ""); }

__attribute__((destructor)) static void at_end(void) { scenario_run(getenv("DESTRUCTOR") ?: ""); }
