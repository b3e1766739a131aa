/* From an exception's address to the user's line. */
#pragma once

#include "coredump/code.h"
#include "coredump/exception.h"

/* `function` holds the exception's address. The result is in scratch memory. */
struct kernel_location location_of(const struct elf_file *dump, const struct exception *exception,
                                   const struct function *function);
