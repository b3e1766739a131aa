/* The pools of programs that declare their pieces through include/cudacheck.h. */
#include "pools/pool.h"
#include "process/coverage.h"

enum { ROOM_MAX = 4096 };

size_t libcudacheck_pool_zone(void);
void libcudacheck_pool_allocated(const void *start, size_t size, size_t before, size_t after, void *stream);
void libcudacheck_pool_freed(const void *start);

EXPORTED size_t libcudacheck_pool_zone(void) { return pool_padding() / 2; }

EXPORTED void libcudacheck_pool_allocated(const void *start, size_t size, size_t before, size_t after, void *stream) {
    if (!pool_is_watched() || size == 0) return;
    int saved_errno = errno;
    struct piece piece = {{(uintptr_t)start, size, pool_site(), .kind = ALLOCATION_PIECE},
                          .stream = stream ? stream : STREAM_LEGACY,
                          .front = (uint16_t)(pool_padding() ? min_u64(before, ROOM_MAX) : 0),
                          .back = (uint16_t)(pool_padding() ? min_u64(after, ROOM_MAX) : 0)};
    if (size > UINTPTR_MAX / 2 || !pieces_add(piece, false)) {
        coverage_add_loss(1, "they lie in no allocation of device or managed memory that cudacheck has seen",
                          "some pieces that cudacheck_pool_allocated declared");
    } else if (!pieces_are_accounted_for(LIBRARY_ID_RMM)) {
        pieces_account_for(LIBRARY_ID_RMM);
        coverage_close_gap(UNDECLARED_POOL);
    }
    errno = saved_errno;
}

EXPORTED void libcudacheck_pool_freed(const void *start) {
    if (!pieces_exist()) return;
    int saved_errno = errno;
    pieces_free((uintptr_t)start, 0, pool_site(), "its pool");
    errno = saved_errno;
}
