// Stands in for LLVM-C.dll under Wine. It is a Winelib DLL that passes each call on to a libLLVM for Linux.
//
// The build provides LIBRARY, the path of that file, and "functions.h", with FORWARD(name) for each function whose
// arguments and result are all integers or pointers. Passing more of those than a function takes does no harm.
#include <dlfcn.h>

#define WINDOWS __attribute__((ms_abi))

static void *find(const char *name) {
    return dlsym(dlopen(LIBRARY, RTLD_NOW), name);
}

#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n, T o, T p, T q, T r, T s, T t
#define FORWARD(name)                      \
    WINDOWS long name(WORDS(long)) {       \
        static long (*real)(WORDS(long));  \
        if (!real) real = find(#name);     \
        return real(WORDS());              \
    }
#include "functions.h"

WINDOWS void *LLVMConstReal(void *type, double value) {
    void *(*real)(void *, double) = find("LLVMConstReal");
    return real(type, value);
}

WINDOWS double LLVMConstRealGetDouble(void *constant, int *is_inexact) {
    double (*real)(void *, int *) = find("LLVMConstRealGetDouble");
    return real(constant, is_inexact);
}

// LLVM calls these handlers as Linux would. The compiler has only one of each.
static WINDOWS void (*on_fatal_error)(const char *);
static WINDOWS void (*on_diagnostic)(void *, void *);

static void pass_fatal_error(const char *reason) {
    on_fatal_error(reason);
}

static void pass_diagnostic(void *diagnostic, void *state) {
    on_diagnostic(diagnostic, state);
}

WINDOWS void LLVMInstallFatalErrorHandler(void *handler) {
    void (*real)(void *) = find("LLVMInstallFatalErrorHandler");
    on_fatal_error = handler;
    real(pass_fatal_error);
}

WINDOWS void LLVMContextSetDiagnosticHandler(void *context, void *handler, void *state) {
    void (*real)(void *, void *, void *) = find("LLVMContextSetDiagnosticHandler");
    on_diagnostic = handler;
    real(context, pass_diagnostic, state);
}
