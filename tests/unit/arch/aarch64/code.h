/* The assembler encodes the instructions of these tests, so that they share no table with the decoders. */
#pragma once

#include "util/base.h"

struct code {
    uint8_t *start;
    size_t size;
};

/* The lines become a function of their own. */
#define CODE(lines)                                                                             \
    ({                                                                                          \
        uint8_t *start_;                                                                        \
        uint8_t *end_;                                                                          \
        __asm__(".pushsection .text.cases, \"ax\"; .arch armv8.5-a+sve; .balign 512; 8: " lines \
                "; 9: .popsection;"                                                             \
                "adrp %0, 8b; add %0, %0, :lo12:8b; adrp %1, 9b; add %1, %1, :lo12:9b"          \
                : "=r"(start_), "=r"(end_));                                                    \
        (struct code){start_, end_ - start_};                                                   \
    })
