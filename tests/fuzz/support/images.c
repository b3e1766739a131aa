#include "images.h"

#include <glob.h>
#include <lz4.h>
#include <zstd.h>

enum { SEED_BYTES_MAX = 1 << 16 };

const char SEED_PTX[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"a.cu\"\n"
    ".const .align 4 .b8 taps[8] = {1, 2};\n.extern .shared .b8 rest[];\n"
    ".extern .func (.param .b64 r) malloc(.param .b64 size);\n"
    ".func (.reg .b32 r) get(.param .b64 p) { .reg .b64 a; ld.param.u64 a, [p]; ld.u32 r, [a+4]; ret; }\n"
    ".visible .entry k(.param .u64 p, .param .u32 n) .maxntid 64 {\n"
    ".shared .b8 s[64]; .reg .b64 %rd<4>; .reg .b32 %r<4>; .reg .pred %p;\n"
    "ld.param.u64 %rd1, [p]; ld.param.u32 %r1, [n]; mov.u32 %r2, %tid.x; mov.u32 %r3, s; add.s32 %r3, %r3, %r2;\n"
    ".loc 1 7 1\nagain: ld.global.v2.u64 {%rd2, %rd3}, [%rd1]; add.s64 %rd1, %rd1, 16; st.shared.u8 [%r3], 1;\n"
    "add.s32 %r1, %r1, -1; setp.ne.s32 %p, %r1, 0; @%p bra again;\n"
    "{ .param .b64 a; st.param.b64 [a], %rd2; call (%r2), get, (a); }\n"
    "ld.const.u32 %r2, [taps+4]; @!%p cp.async.ca.shared.global [rest], [%rd3], 4, %r2; ret; }\n";

static void visit_fatbin(void (*visit)(struct bytes image), uint64_t flags) {
    struct {
        uint32_t magic;
        uint16_t version, header_size;
        uint64_t size;
        uint32_t kind, entry_size;
        uint64_t payload_size;
        uint32_t packed_size, options_at, unused, target;
        uint64_t name, flags, more, unpacked_size;
        char payload[sizeof SEED_PTX];
    } fatbin = {0xba55ed50,
                1,
                16,
                64 + sizeof SEED_PTX,
                1,
                64,
                sizeof SEED_PTX,
                .target = 90,
                .flags = flags,
                .unpacked_size = sizeof SEED_PTX};
    if (!flags) memcpy(fatbin.payload, SEED_PTX, sizeof SEED_PTX);
    if (flags == 0x2000)
        fatbin.packed_size = LZ4_compress_default(SEED_PTX, fatbin.payload, sizeof SEED_PTX, sizeof SEED_PTX);
    if (flags == 0x8000)
        fatbin.packed_size = ZSTD_compress(fatbin.payload, sizeof SEED_PTX, SEED_PTX, sizeof SEED_PTX, 1);
    visit((struct bytes){(const uint8_t *)&fatbin, sizeof fatbin});
}

void images_each_seed(void (*visit)(struct bytes image)) {
    visit_fatbin(visit, 0);
    visit_fatbin(visit, 0x2000);
    visit_fatbin(visit, 0x8000);
    glob_t found = {0};
    glob("../../tests/corpus/{samples,optimized,triton}/*", GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct bytes image;
        if (bytes_map(&image, found.gl_pathv[i])) continue;
        if (image.size < SEED_BYTES_MAX) visit(image);
        bytes_unmap(image);
    }
    globfree(&found);
}
