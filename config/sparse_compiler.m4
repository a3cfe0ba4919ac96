dnl Compiler options. They go into SPARSE_CFLAGS, so that CFLAGS stays the user's.

AC_DEFUN([SPARSE_COMPILER_OPTIONS], [
    SPARSE_CFLAGS="-std=c11 -fvisibility=hidden -Wall -Wextra"

    AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
    AS_IF([test "$enable_werror" = yes], [SPARSE_CFLAGS="$SPARSE_CFLAGS -Werror"])

    AC_ARG_ENABLE([sanitizers],
        [AS_HELP_STRING([--enable-sanitizers=LIST],
            [build with the compiler's sanitizers: address,undefined or thread])])
    AS_CASE([$enable_sanitizers],
        [''|no], [SANITIZERS=],
        [yes], [SANITIZERS=address,undefined],
        [SANITIZERS=$enable_sanitizers])
    AS_IF([test -n "$SANITIZERS"], [
        sanitizer_flags="-fsanitize=$SANITIZERS -fno-sanitize-recover=all -fno-omit-frame-pointer"
        AC_MSG_CHECKING([whether $CC has the sanitizers $SANITIZERS])
        sparse_saved_CFLAGS=$CFLAGS
        CFLAGS="$CFLAGS $sanitizer_flags"
        AC_LINK_IFELSE([AC_LANG_PROGRAM], [AC_MSG_RESULT([yes])],
            [AC_MSG_RESULT([no])
             AC_MSG_ERROR([$CC cannot link with -fsanitize=$SANITIZERS; config.log has the error])])
        CFLAGS=$sparse_saved_CFLAGS
        SPARSE_CFLAGS="$SPARSE_CFLAGS $sanitizer_flags"
    ])
    AC_SUBST([SANITIZERS])
    AC_SUBST([SPARSE_CFLAGS])
])
