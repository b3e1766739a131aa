#include "ptx/image.h"

#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

#include "ptx/cubin.h"

static const uint32_t FATBIN_MAGIC = 0xba55ed50;
static const char DAMAGED[] = "its PTX cannot be unpacked";

enum { WRAPPER_OF_LINK = 2, CUBIN_BYTES_MAX = 512 << 20 };
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_ARCHITECTURE = 0x100000, FLAG_FAMILY = 0x200000 };

struct wrapper {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *objects;
};

struct entry {
    unsigned kind, target;
    unsigned rank; /* sm_90a is above sm_90 */
    uint64_t flags, unpacked_size;
    struct bytes payload, options;
};

static struct bytes entries_of(struct bytes image) {
    if (bytes_number(image, 0, 4) != FATBIN_MAGIC) return (struct bytes){0};
    return bytes_part(image, bytes_number(image, 6, 2), bytes_number(image, 8, 8));
}

static bool take_entry(struct bytes *entries, struct entry *entry) {
    struct bytes header = bytes_part(*entries, 0, bytes_number(*entries, 4, 4));
    struct bytes payload = bytes_part(*entries, header.size, bytes_number(header, 8, 8));
    if (!header.size || !payload.start) return false;
    *entries = bytes_from(*entries, header.size + payload.size);
    uint64_t flags = bytes_number(header, 40, 8);
    uint64_t options_at = bytes_number(header, 20, 4);
    *entry = (struct entry){
        .kind = (unsigned)bytes_number(header, 0, 2),
        .target = (unsigned)bytes_number(header, 28, 4),
        .rank = flags & FLAG_ARCHITECTURE ? 2 : !!(flags & FLAG_FAMILY),
        .flags = flags,
        .unpacked_size = bytes_number(header, 56, 8),
        .payload = flags & (FLAG_LZ4 | FLAG_ZSTD) ? bytes_part(payload, 0, bytes_number(header, 16, 4)) : payload,
        .options = bytes_part(header, bytes_number(header, options_at, 4), bytes_number(header, options_at + 4, 4)),
    };
    return true;
}

static bool is_packed(const struct entry *entry) { return entry->flags & (FLAG_LZ4 | FLAG_ZSTD); }

static struct bytes measure(const void *accepted) {
    struct bytes endless = {accepted, PTRDIFF_MAX / 2};
    if (starts_with(accepted, "\x50\xed\x55\xba"))
        return (struct bytes){accepted, bytes_number(endless, 6, 2) + bytes_number(endless, 8, 8)};
    return (struct bytes){accepted, starts_with(accepted, ELFMAG) ? cubin_size(endless) : strlen(accepted)};
}

bool image_is_wrapper(const void *accepted) { return starts_with(accepted, "\xb1\x43\x62\x46"); }

void image_each(const void *accepted, image_visitor *visit, void *data) {
    if (!image_is_wrapper(accepted)) return visit(measure(accepted), false, data);
    struct wrapper wrapper;
    memcpy(&wrapper, accepted, sizeof wrapper);
    bool is_linked = wrapper.version == WRAPPER_OF_LINK && wrapper.objects;
    for (size_t i = 0; is_linked && wrapper.objects[i]; i++) visit(measure(wrapper.objects[i]), false, data);
    visit(measure(wrapper.fatbin), is_linked, data);
}

static bool is_cubin(struct bytes image) { return elf_file_of(image).header; }

static bool is_text(struct bytes image) {
    return image.size && bytes_number(image, 0, 4) != FATBIN_MAGIC && !is_cubin(image) &&
           memmem(image.start, image.size, ".target", strlen(".target"));
}

/* The entry of this kind and target with the highest rank up to `most`; else one of no kind. */
static struct entry best_entry(struct bytes image, unsigned kind, unsigned target, unsigned most) {
    struct entry best = {0};
    struct entry entry;
    for (struct bytes entries = entries_of(image); take_entry(&entries, &entry);) {
        if (entry.kind == kind && entry.target == target && entry.rank <= most &&
            (!best.kind || entry.rank > best.rank))
            best = entry;
    }
    return best;
}

/* The PTX from which the driver's code was made, or else the cubin, which may have a copy. */
static struct entry chosen_entry(struct bytes image, struct image_choice choice) {
    struct entry cubin = best_entry(image, ENTRY_CUBIN, choice.binary, UINT32_MAX);
    struct entry ptx = best_entry(image, ENTRY_PTX, choice.ptx, cubin.kind ? cubin.rank : UINT32_MAX);
    return ptx.kind && (!cubin.kind || ptx.rank == cubin.rank) ? ptx : cubin;
}

static bool entry_has_ptx(const struct entry *entry, bool surely) {
    if (entry->kind != ENTRY_CUBIN) return entry->kind == ENTRY_PTX;
    return is_packed(entry) ? !surely : cubin_has_ptx(entry->payload);
}

bool image_has_ptx(struct bytes image, const struct image_choice *choice, bool surely) {
    if (!entries_of(image).start) return is_text(image) || cubin_has_ptx(image);
    struct entry entry = choice ? chosen_entry(image, *choice) : (struct entry){0};
    for (struct bytes entries = entries_of(image); !choice && take_entry(&entries, &entry);) {
        if (entry_has_ptx(&entry, surely)) return true;
    }
    return choice && entry_has_ptx(&entry, surely);
}

struct reading {
    struct ptx_module *module;
    struct entry entry;
    uint8_t *unpacked;
};

static void read_entry(void *data) {
    struct reading *reading = data;
    const struct entry *entry = &reading->entry;
    struct arena *arena = &reading->module->arena;
    struct bytes content = entry->payload;
    if (is_packed(entry)) {
        size_t size = entry->unpacked_size;
        if (size > (entry->kind == ENTRY_PTX ? PTX_BYTES_MAX : CUBIN_BYTES_MAX)) arena_fail(arena, PTX_TOO_LARGE);
        if (!content.size || content.size > INT32_MAX || !(reading->unpacked = malloc(size + 1)))
            arena_fail(arena, DAMAGED);
        size_t got = entry->flags & FLAG_ZSTD
                         ? ZSTD_decompress(reading->unpacked, size, content.start, content.size)
                         : (size_t)LZ4_decompress_safe((const char *)content.start, (char *)reading->unpacked,
                                                       (int)content.size, (int)size);
        if (got != size) arena_fail(arena, DAMAGED);
        content = (struct bytes){reading->unpacked, size};
    }
    if (entry->kind == ENTRY_PTX) ptx_module_add(reading->module, content, entry->options);
    if (entry->kind == ENTRY_CUBIN) cubin_read(reading->module, content);
}

void image_read(struct ptx_module *module, struct bytes image, struct image_choice choice) {
    if (is_text(image)) return (void)ptx_module_add(module, image, (struct bytes){0});
    if (is_cubin(image)) return cubin_read(module, image);
    struct reading reading = {module, chosen_entry(image, choice), NULL};
    const char *failure = arena_try(&module->arena, read_entry, &reading);
    free(reading.unpacked);
    if (failure) arena_fail(&module->arena, failure);
}
