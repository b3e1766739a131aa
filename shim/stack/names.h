/* C++ names. Call these inside lock_run: the results are in scratch memory. */
#pragma once

#include <stddef.h>

/* The demangled symbol, without the parts that nvcc and the optimizer add and that change from build to build. */
const char *names_signature(const char *symbol);

/* A signature without its return type, parameters and qualifiers: "ns::sort<int>". */
const char *names_function(const char *signature);

/* Writes the types of a signature's parameters, at most `most`, and returns how many it wrote. */
size_t names_parameters(const char *signature, const char **types, size_t most);

/* A function without its scopes and template arguments: "sort". */
const char *names_identifier(const char *function);

/* A name that is too long to read loses its parameters, and then all arguments of templates but the names of classes
 * and of the functions that lambdas are in. */
const char *names_shortened(const char *name);
