#include "cuda/library.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/errors.h"
#include "cuda/driver.h"

static int missing_routine(void) { return BZ_MISSING_ROUTINE; }

bool bz_spell_symbol(const char *name, int precision, char symbol[BZ_MAX_SYMBOL])
{
    const int start = (int)strcspn(name, "{");
    if (name[start] == '\0')
        return PyOS_snprintf(symbol, BZ_MAX_SYMBOL, "%s", name) > 0;
    const char *part = name + start + 1;
    while (precision-- > 0)
        part = strchr(part, ',') + 1;
    const int length = (int)strcspn(part, ",}");
    PyOS_snprintf(symbol, BZ_MAX_SYMBOL, "%.*s%.*s%s", start, name, length, part, strchr(part, '}') + 1);
    return length > 0;
}

int bz_load_library(const char *library, const char *const *names, void *table)
{
    void **routines = table;
    if (routines[0] != NULL)
        return 0;
    BZ_AUTO PyObject *path = bz_call_python("braze._libraries", "locate", "(si)", library, bz_driver_version);
    if (path == NULL)
        return -1;
    void *handle = dlopen(PyBytes_AsString(path), RTLD_NOW);
    if (handle == NULL)
        return BZ_FAIL(bz_cuda_error, "cannot load %s: %s", library, dlerror());
    for (; *names != NULL; names++)
        for (int precision = 0; precision < bz_symbol_count(*names); precision++) {
            char symbol[BZ_MAX_SYMBOL];
            void *routine = bz_spell_symbol(*names, precision, symbol) ? dlsym(handle, symbol) : NULL;
            *routines++ = routine != NULL ? routine : (void *)missing_routine;
        }
    return 0;
}

static sighandler_t change_no_handler(int number, sighandler_t handler)
{
    (void)number, (void)handler;
    return SIG_IGN;
}

/* The loader has turned the tables' offsets into addresses. */
static uintptr_t dynamic_entry(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

/* Rebinds the library's own import of signal(), and so changes nothing for other code. */
void bz_disarm_signal_calls(void *routine)
{
    Dl_info unused;
    struct link_map *library;
    if (!dladdr1(routine, &unused, (void **)&library, RTLD_DL_LINKMAP))
        return;
    const Elf64_Rela *imports = (Elf64_Rela *)dynamic_entry(library, DT_JMPREL);
    const Elf64_Sym *symbols = (Elf64_Sym *)dynamic_entry(library, DT_SYMTAB);
    const char *names = (char *)dynamic_entry(library, DT_STRTAB);
    const size_t count = imports && symbols && names ? dynamic_entry(library, DT_PLTRELSZ) / sizeof *imports : 0;
    for (size_t i = 0; i < count; i++) {
        const uintptr_t slot = library->l_addr + imports[i].r_offset, page = (uintptr_t)sysconf(_SC_PAGESIZE);
        if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, "signal") == 0 &&
            mprotect((void *)(slot - slot % page), page, PROT_READ | PROT_WRITE) == 0)
            *(void **)slot = (void *)change_no_handler;
    }
}
