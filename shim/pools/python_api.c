#include "pools/python_api.h"

#include <dlfcn.h>

#include "process/loader.h"

struct python_api python_api;

bool python_api_find(void) {
    bool has_all = true;
#define FIND(result, name, parameters) has_all = has_all && (python_api.name = loader_lookup(RTLD_DEFAULT, #name));
    PYTHON_FUNCTIONS(FIND)
#undef FIND
    if (!has_all) loader_clear_error();
    return has_all;
}

void *python_attribute(void *object, const char *name) {
    return object ? python_api.PyObject_GetAttrString(object, name) : NULL;
}

void *python_call(void *callable) {
    void *result = callable ? python_api.PyObject_CallObject(callable, NULL) : NULL;
    python_api.Py_DecRef(callable);
    return result;
}

uintptr_t python_number(void *number) {
    uintptr_t value = number ? (uintptr_t)python_api.PyLong_AsVoidPtr(number) : 0;
    python_api.Py_DecRef(number);
    return value;
}
