/* members.c: makes a library's functions and classes, when its module is first imported. They are never freed. */
#include "core/errors.h"
#include "python/lowlevel/routine.h"
#include "python/module.h"

int bz_parameter_named(const bz_row *row, const char *name)
{
    for (int i = 0; i < row->count; i++)
        if (strcmp(row->parameters[i].name, name) == 0)
            return i;
    return -1;
}

#define APPEND(text, format, ...) \
    BZ_SET(text, text == NULL ? NULL : PyUnicode_FromFormat("%U" format, text, __VA_ARGS__))

static const char *element_name(const bz_routine *routine, const bz_parameter *parameter)
{
    const bz_dtype dtype = bz_dtype_of_element(routine, parameter);
    return dtype == BZ_NO_DTYPE              ? "bytes"
           : parameter->detail == BZ_POINTER ? "64-bit addresses"
                                             : strchr(bz_descr(dtype)->typeobj->tp_name, '.') + 1;
}

/* The docstring's line on a parameter; empty if its name says enough. */
static PyObject *explain(const bz_routine *routine, const bz_parameter *parameter)
{
    const int traits = parameter->traits;
    if (parameter->role == BZ_ROLE_FLAG) {
        BZ_AUTO PyObject *choices = bz_flag_choices(parameter);
        return choices == NULL ? NULL : PyUnicode_FromFormat("\n- %s: %U, or its number", parameter->name, choices);
    }
    if (parameter->role == BZ_ROLE_SCALAR)
        return PyUnicode_FromFormat("\n- %s: a number, as %s", parameter->name, element_name(routine, parameter));
    if (parameter->role != BZ_ROLE_MEMORY)
        return PyUnicode_FromString("");
    return PyUnicode_FromFormat("\n- %s: %s %s, %s%s%s", parameter->name, element_name(routine, parameter),
                                !(traits & BZ_ON_HOST)  ? "on the device"
                                : traits & BZ_ON_DEVICE ? "anywhere"
                                                        : "on the host",
                                traits & BZ_WORKSPACE ? "as many as _bufferSize says" : parameter->footprint,
                                traits & BZ_WRITTEN ? "; written" : "", traits & BZ_OPTIONAL ? "; or None" : "");
}

/* In the form from which `inspect` reads a signature. */
static PyObject *document(const bz_routine *routine)
{
    BZ_AUTO PyObject *signature = PyUnicode_FromString(""), *lines = Py_XNewRef(signature),
                     *results = Py_XNewRef(signature);
    int argument_count = 0, result_count = 0;
    for (int i = 0; i < routine->row->count; i++) {
        const bz_parameter *parameter = &routine->row->parameters[i];
        BZ_AUTO PyObject *line = explain(routine, parameter);
        if (line == NULL)
            return NULL;
        APPEND(lines, "%U", line);
        if (parameter->role < BZ_ROLE_NEW_HANDLE)
            APPEND(signature, "%s%s%s", argument_count++ > 0 ? ", " : "", parameter->name,
                   bz_has_default(parameter) ? "=1" : "");
        if (bz_is_result(parameter))
            APPEND(results, "%s%s", result_count++ > 0 ? ", " : "\n\nReturns ", parameter->name);
    }
    if (signature == NULL || lines == NULL || results == NULL)
        return NULL;
    return PyUnicode_FromFormat("%s(%U)\n--\n\n%s%s%U%U", routine->name, signature, routine->row->summary,
                                PyUnicode_GET_LENGTH(lines) > 0 ? "\n" : "", lines, results);
}

static void note_roles(bz_routine *routine)
{
    for (int i = 0; i < routine->row->count; i++) {
        const bz_parameter *parameter = &routine->row->parameters[i];
        const bz_role role = parameter->role;
        routine->handles |= (role == BZ_ROLE_HANDLE) << i;
        routine->memories |= (role == BZ_ROLE_MEMORY) << i;
        routine->results |= bz_is_result(parameter) << i;
        routine->host_values |= (role == BZ_ROLE_SCALAR || role == BZ_ROLE_RESULT || role == BZ_ROLE_POSITION ||
                                 (parameter->traits & ~BZ_OPTIONAL) == BZ_ON_HOST)
                                << i;
    }
}

static int describe(bz_routine *routine, PyObject *members)
{
    const bz_row *row = routine->row;
    for (const bz_hook *hook = routine->library->hooks; hook->prefix != NULL; hook++)
        if (strncmp(routine->name, hook->prefix, strlen(hook->prefix)) == 0)
            routine->hook = *hook;
    for (int i = 0; i < row->count; i++)
        if (row->parameters[i].role < BZ_ROLE_NEW_HANDLE &&
            (routine->keywords[routine->argument_count++] = PyUnicode_InternFromString(row->parameters[i].name)) ==
                NULL)
            return -1;
    note_roles(routine);
    char name[2 * BZ_MAX_SYMBOL];
    PyOS_snprintf(name, sizeof name, "%s_bufferSize", routine->name);
    PyObject *query = PyDict_GetItemString(members, name);
    routine->query = query == NULL ? NULL : bz_routine_of(query);
    routine->workspace = -1;
    routine->doc = document(routine);
    routine->method =
        (PyMethodDef){routine->name, (PyCFunction)(void (*)(void))bz_call_routine, METH_FASTCALL | METH_KEYWORDS,
                      routine->doc == NULL ? NULL : PyUnicode_AsUTF8(routine->doc)};
    return routine->method.ml_doc == NULL ? -1 : 0;
}

/* A function's `self` is a module of its own, so that it prints, pickles and is called as any built-in is. */
static int add_function(PyObject *members, const bz_library *library, const bz_row *row, int precision)
{
    static PyModuleDef holder = {PyModuleDef_HEAD_INIT, .m_name = "routine", .m_size = sizeof(bz_routine)};
    BZ_AUTO PyObject *state = PyModule_Create(&holder), *home = PyUnicode_InternFromString(library->module);
    if (state == NULL || home == NULL)
        return -1;
    bz_routine *routine = PyModule_GetState(state);
    *routine =
        (bz_routine){.library = library, .row = row, .pointer = row->pointers + precision, .dtype = BZ_F32 + precision};
    if (!bz_spell_symbol(row->symbols, precision, routine->name))
        return 0;
    char *suffix = strchr(routine->name, '_');
    if (suffix != NULL && strcmp(suffix, "_bufferSize") != 0)
        *suffix = '\0';
    BZ_AUTO PyObject *function =
        describe(routine, members) < 0 ? NULL : PyCFunction_NewEx(&routine->method, state, home);
    return function == NULL ? -1 : PyDict_SetItemString(members, routine->name, function);
}

static PyObject *make_members(const bz_library *library)
{
    BZ_AUTO PyObject *members = PyDict_New();
    for (const bz_row *row = library->rows; members != NULL && row->symbols != NULL; row++)
        for (int precision = 0; precision < bz_symbol_count(row->symbols); precision++)
            if (add_function(members, library, row, precision) < 0)
                return NULL;
    for (const bz_handle_class *definition = library->classes; members != NULL && definition->name != NULL;
         definition++)
        if (bz_add_handle_class(members, definition) < 0)
            return NULL;
    return Py_XNewRef(members);
}

static PyObject *library_members(PyObject *const *args)
{
    static const bz_library *const libraries[] = {&bz_cublas_library, &bz_cufft_library, &bz_cusolver_library,
                                                  &bz_cudart_library};
    static PyObject *made[BZ_LENGTH(libraries)];
    for (int i = 0; PyUnicode_Check(args[0]) && i < BZ_LENGTH(libraries); i++)
        if (PyUnicode_CompareWithASCIIString(args[0], libraries[i]->module) == 0)
            return made[i] == NULL && (made[i] = make_members(libraries[i])) == NULL ? NULL : PyDict_Copy(made[i]);
    return BZ_RAISE(PyExc_ValueError, "%R wraps no library", args[0]);
}

static const bz_function_def functions[] = {
    {"library_members(module)", library_members, "The functions and classes of a module such as 'braze.cublas'."},
    {0},
};

int bz_add_lowlevel(PyObject *module)
{
    return bz_add_functions(module, functions) < 0 ? -1 : bz_add_cudart_texts(module);
}
