/* The fake driver: the memory that a kernel sees. */
#include <stdlib.h>

#include "machine.h"

/* An overrun of shared memory faults only once it has also left the first SHARED_LEAST bytes. */
enum { SHARED_LEAST = 1 << 16, SHARED_BYTES = 228 << 10, STACK_BYTES = 512 << 10, HEAP_BYTES = 1 << 18 };

static const uint64_t SHARED_WINDOW = UINT64_C(0x7d01) << 32, LOCAL_WINDOW = UINT64_C(0x7d02) << 32,
                      HEAP_START = UINT64_C(0x2) << 32;

static unsigned char shared[SHARED_BYTES], heap[HEAP_BYTES];
static uint64_t shared_size, shared_dirty = SHARED_BYTES, heap_used;

void spaces_start_block(void) {
    uint64_t end = rounded_up(machine.program->dynamic_start + machine.shape.shared_bytes, 128);
    shared_size = min_u64(max_u64(end, SHARED_LEAST), SHARED_BYTES);
    memset(shared, GARBAGE, shared_dirty);
    shared_dirty = 0;
}

uint64_t spaces_generic(enum ptx_space space, uint64_t address) {
    if (space == SPACE_SHARED) return SHARED_WINDOW | (uint32_t)address;
    return space == SPACE_LOCAL || space == SPACE_PARAM ? LOCAL_WINDOW | (uint32_t)address : address;
}

enum ptx_space spaces_of(uint64_t address) {
    uint64_t window = address >> 32 << 32;
    return window == SHARED_WINDOW ? SPACE_SHARED : window == LOCAL_WINDOW ? SPACE_LOCAL : SPACE_GLOBAL;
}

/* The real heap also leaves 16 bytes between two allocations. */
uint64_t spaces_allocate(uint64_t size) {
    heap_used += rounded_up(size, 16) + 16;
    return HEAP_START + heap_used - rounded_up(size, 16);
}

unsigned char *spaces_stack(struct thread *thread, uint64_t offset, uint64_t size) {
    if (offset + size > thread->stack_size) {
        if (offset + size > STACK_BYTES) fault(FAULT_ADDRESS);
        size_t grown = min_u64(2 * (offset + size), STACK_BYTES);
        unsigned char *stack = realloc(thread->stack, grown);
        if (!stack) interpret_fail("so large a stack");
        memset(stack + thread->stack_size, GARBAGE, grown - thread->stack_size);
        thread->stack = stack;
        thread->stack_size = grown;
    }
    return thread->stack + offset;
}

static unsigned char *bytes_at(struct thread *thread, uint64_t address, size_t size) {
    if (address & (size - 1)) fault(FAULT_MISALIGNED);
    if (spaces_of(address) == SPACE_LOCAL) return spaces_stack(thread, (uint32_t)address, size);
    if (address - SHARED_WINDOW < shared_size) return &shared[address - SHARED_WINDOW];
    if (address - HEAP_START < HEAP_BYTES) return &heap[address - HEAP_START];
    unsigned char *bytes = memory_for_kernel(address);
    if (!bytes) fault(FAULT_ADDRESS);
    if ((uintptr_t)bytes == address) machine.idle_polls = 0; /* the host can still change its own memory */
    return bytes;
}

uint64_t spaces_load(struct thread *thread, uint64_t address, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes_at(thread, address, size), size);
    return value;
}

void spaces_store(struct thread *thread, uint64_t address, size_t size, uint64_t value) {
    unsigned char *bytes = bytes_at(thread, address, size);
    enum ptx_space space = spaces_of(address);
    if (space == SPACE_SHARED) shared_dirty = max_u64(shared_dirty, (uint32_t)address + size);
    if (machine.idle_polls && space != SPACE_LOCAL && memcmp(bytes, &value, size) != 0) machine.idle_polls = 0;
    memcpy(bytes, &value, size);
}

uint64_t spaces_observe(struct thread *thread, uint64_t address, size_t size) {
    const unsigned char *bytes = bytes_at(thread, address, size);
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) value |= (uint64_t)__atomic_load_n(&bytes[i], __ATOMIC_RELAXED) << 8 * i;
    return value;
}

void spaces_publish(struct thread *thread, uint64_t address, size_t size, uint64_t value) {
    if (spaces_of(address) != SPACE_GLOBAL) return spaces_store(thread, address, size, value);
    unsigned char *bytes = bytes_at(thread, address, size);
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)(value >> 8 * i);
        if (__atomic_exchange_n(&bytes[i], byte, __ATOMIC_RELEASE) != byte) machine.idle_polls = 0;
    }
}
