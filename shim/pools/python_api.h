/* The functions of CPython that we call, always with the GIL held. */
#pragma once

#include "util/base.h"

typedef int audit_hook(const char *event, void *arguments, void *data);

#define PYTHON_FUNCTIONS(X)                                                             \
    X(int, PySys_AddAuditHook, (audit_hook * hook, void *data))                         \
    X(void *, PyTuple_GetItem, (void *tuple, ptrdiff_t index))                          \
    X(int, PyUnicode_CompareWithASCIIString, (void *text, const char *ascii))           \
    X(void *, PyImport_ImportModule, (const char *name))                                \
    X(int, PyRun_SimpleString, (const char *code))                                      \
    X(void *, PyObject_GetAttrString, (void *object, const char *name))                 \
    X(int, PyObject_SetAttrString, (void *object, const char *name, void *value))       \
    X(void *, PyObject_CallObject, (void *callable, void *arguments))                   \
    X(void *, PyLong_AsVoidPtr, (void *number))                                         \
    X(void *, PyLong_FromSize_t, (size_t number))                                       \
    X(void *, PyCapsule_New, (void *pointer, const char *name, void (*at_end)(void *))) \
    X(void *, PyCapsule_GetPointer, (void *capsule, const char *name))                  \
    X(void *, PyErr_Occurred, (void))                                                   \
    X(void, PyErr_Clear, (void))                                                        \
    X(void, Py_DecRef, (void *object))

extern struct python_api {
#define DECLARE(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
} python_api;

/* False if the process has no interpreter. Call it where dlsym could be called. */
bool python_api_find(void);

/* These take null, and then give null or 0. The last two let go of what they are given. */
void *python_attribute(void *object, const char *name);
void *python_call(void *callable);
uintptr_t python_number(void *number);
