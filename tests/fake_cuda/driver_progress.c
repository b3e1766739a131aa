/* The fake driver: its record of each kernel's progress, laid out as shim/state/layout.h draws it.
 * FAKE_RING says what is unusual:
 *   moved      all but the nodes is at other offsets
 *   missing    there is no record
 *   unmapped   the record points to slots that cannot be read
 *   frozen     the GPU writes nothing
 *   early      a kernel counts as finished once it is queued
 *   no-start   starts are not written
 *   reversed   of each two kernels, the first has the second's slot
 *   frozen-graphs */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "fake_gpu.h"

enum { SLOTS = 8, HOLDER_WORDS = 32, OBJECT_WORDS = 96 };

struct semaphore {
    void *unused[2];
    _Atomic uint32_t *slot;
};

struct node {
    void *unused[3];
    struct semaphore *semaphore;
    uint32_t decoy, generation;
    struct semaphore its_semaphore;
    _Atomic uint32_t its_slot;
    char rest[128];
};

struct object {
    uintptr_t words[OBJECT_WORDS]; /* with the id and the holder */
    struct node *nodes[SLOTS];
    uint64_t launches;
    uintptr_t holder[HOLDER_WORDS];
    _Atomic uint32_t slots[SLOTS];
};

struct chain {
    void *unused[20];
    struct node *node;
    char rest[512];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const char *changed;
static pthread_key_t thread_key;
static _Thread_local void *thread_data[32];

void fake_ring_becomes(const char *how) { changed = how; }

static bool is(const char *unusual) { return strcmp(changed ?: getenv("FAKE_RING") ?: "", unusual) == 0; }

static size_t shift(void) { return strcmp(getenv("FAKE_RING") ?: "", "moved") == 0; }

static struct object *object_of(const struct stream *stream) { return stream->objects[shift()]; }

static uintptr_t *id_of(struct object *object) { return &object->words[5 + 30 * shift()]; }

static struct node *new_node(_Atomic uint32_t *slot) {
    struct node *node = calloc(1, sizeof *node);
    node->semaphore = &node->its_semaphore;
    node->semaphore->slot = slot ?: &node->its_slot;
    node->decoy = 4;
    return node;
}

void progress_add_stream(struct stream *stream) {
    static _Atomic uintptr_t last_id = 6;
    struct object *object = calloc(1, sizeof *object);
    *id_of(object) = ++last_id;
    object->words[70 - 50 * shift()] = (uintptr_t)object->holder;
    stream->objects[shift()] = object;
}

__attribute__((constructor)) static void make_key(void) { pthread_key_create(&thread_key, NULL); }

void progress_note_default(struct stream *stream) {
    if (stream == stream->context->legacy) {
        stream->context->legacy_object = object_of(stream);
    } else {
        thread_data[3 + shift()] = object_of(stream);
        pthread_setspecific(thread_key, thread_data);
    }
}

int cuStreamGetId(void *stream, uint64_t *id) {
    *id = *id_of(object_of(stream_of(stream)));
    return fake_state();
}

static struct slot_use use(struct node *node) {
    _Atomic uint32_t *slot = node->semaphore->slot;
    uint32_t finished = 4 * ++node->generation + 2;
    if (is("early")) *slot = finished;
    if (is("early") || is("frozen")) return (struct slot_use){.finished = finished};
    return (struct slot_use){is("no-start") ? NULL : slot, slot, finished};
}

static uintptr_t unreadable_address(void) {
    static void *page;
    if (!page) page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (uintptr_t)page;
}

static struct node *node_at(struct object *object, size_t index) {
    if (!object->nodes[index]) object->nodes[index] = new_node(&object->slots[index]);
    return object->nodes[index];
}

struct slot_use progress_add_kernel(struct stream *stream, const struct fake_kernel *kernel) {
    if (is("missing")) return (struct slot_use){0};
    pthread_mutex_lock(&mutex);
    struct object *object = object_of(stream);
    size_t index = object->launches++ % SLOTS;
    struct slot_use used = use(node_at(object, index));
    uintptr_t *token = &object->holder[4 + 9 * shift()];
    token[0] = is("unmapped") ? unreadable_address() : (uintptr_t)&object->slots[index ^ is("reversed")];
    token[1] = kernel && kernel->launches_kernels ? 1 : used.finished;
    pthread_mutex_unlock(&mutex);
    return used;
}

void *progress_new_chain(void) {
    struct chain *chain = calloc(1, sizeof *chain);
    chain->node = new_node(NULL);
    return chain;
}

struct slot_use progress_add_graph(void *chain) {
    pthread_mutex_lock(&mutex);
    struct slot_use used = use(((struct chain *)chain)->node);
    pthread_mutex_unlock(&mutex);
    return is("frozen-graphs") ? (struct slot_use){0} : used;
}

static int set_rows(const uint64_t *words) {
    for (size_t row = 0; row < words[4]; row++) memset((char *)words[0] + row * words[1], (int)words[2], words[3]);
    return 0;
}

/* As in the real driver, this set is a kernel. It takes long enough to be seen running. */
int cuMemsetD2D8Async(void *start, size_t pitch, unsigned char value, size_t width, size_t height, void *handle) {
    char *bytes = bytes_of(start, (height - 1) * pitch + width, true);
    if (fake_state() || !bytes) return fake_state() ?: 1;
    struct stream *stream = stream_of(handle);
    gpu_queue(stream, (struct operation){.slot = progress_add_kernel(stream, NULL),
                                         .looks_left = 2,
                                         .code = set_rows,
                                         .words = {(uintptr_t)bytes, pitch, value, width, height}});
    return 0;
}
