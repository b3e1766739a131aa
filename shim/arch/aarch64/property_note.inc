    .pushsection .note.gnu.property, "a"
    .balign 8
    .long   4, 16, 5                /* the sizes of the name and of the rest; NT_GNU_PROPERTY_TYPE_0 */
    .asciz  "GNU"
    .long   0xc0000000, 4, 3, 0     /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
    .popsection
