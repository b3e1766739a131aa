#include "state/links.h"

#include <stdlib.h>

#include "api/cuda_abi.h"
#include "process/mutex.h"
#include "state/modules.h"
#include "state/needs.h"
#include "util/hash.h"

enum { LINKS_KEPT = 256 };

STATIC_MUTEX(mutex, RANK_CHECK_DATA);

static struct link {
    void *state;     /* null once it is destroyed */
    uint64_t result; /* the hash of its cubin, or 0 */
    struct module_code inputs;
} links[LINKS_KEPT];
static size_t link_count;

static struct link *link_of(void *state) {
    for (struct link *link = links; link < links + LINKS_KEPT; link++) {
        if (link->state == state) return link;
    }
    return NULL;
}

static uint64_t hash_of(struct bytes image) { return hash_bytes(HASH_START, image.start, image.size) | 1; }

int links_on_add(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS || !needs.code) return code;
    bool is_file = call->hook->variant == LOADS_FILE;
    struct bytes input = {call_pointer(call, 2), call_word(call, 3)};
    if (is_file && bytes_map(&input, call_pointer(call, 2))) return code;
    mutex_lock(&mutex);
    struct link *link = link_of(call_pointer(call, 0));
    if (!link) {
        link = &links[link_count++ % LINKS_KEPT];
        modules_drop_copies(&link->inputs);
        *link = (struct link){.state = call_pointer(call, 0)};
    }
    if ((int)call_word(call, 1) < LINK_INPUT_OBJECT) modules_keep_copy(input, false, &link->inputs);
    mutex_unlock(&mutex);
    if (is_file) bytes_unmap(input);
    return code;
}

static void note_result(struct bytes image, UNUSED bool is_linked, void *link) {
    ((struct link *)link)->result = hash_of(image);
}

int links_on_complete(struct call *call) {
    int code = call_real(call);
    if (code != CODE_SUCCESS || !needs.code || !call_pointer(call, 1)) return code;
    mutex_lock(&mutex);
    struct link *link = link_of(call_pointer(call, 0));
    if (link) image_each(*(void **)call_pointer(call, 1), note_result, link);
    mutex_unlock(&mutex);
    return code;
}

int links_on_destroy(struct call *call) {
    mutex_lock(&mutex);
    struct link *link = needs.code ? link_of(call_pointer(call, 0)) : NULL;
    if (link) link->state = NULL;
    mutex_unlock(&mutex);
    return call_real(call);
}

void links_each_input(struct bytes image, image_visitor *visit, void *data) {
    mutex_lock(&mutex);
    uint64_t hash = link_count ? hash_of(image) : 0;
    const struct link *link = links;
    while (link < links + LINKS_KEPT && link->result != hash) link++;
    if (hash && link < links + LINKS_KEPT) modules_each_image(&link->inputs, visit, data);
    mutex_unlock(&mutex);
}
