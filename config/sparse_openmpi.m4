dnl Finds the Open MPI to build against, and the libraries that its headers include.

dnl SPARSE_OMPI_INFO(VARIABLE, KEY): one value of what ompi_info printed.
AC_DEFUN([SPARSE_OMPI_INFO], [$1=`AS_ECHO(["$ompi_info_text"]) | $SED -n 's/^$2://p' | $SED 1q`])

dnl SPARSE_LIBRARY(PREFIX, MODULE, DEBIAN-PACKAGE): PREFIX_CFLAGS (as system headers), PREFIX_LIBS.
AC_DEFUN([SPARSE_LIBRARY], [
    PKG_CHECK_MODULES([$1], [$2], [],
        [AC_MSG_ERROR([pkg-config does not find $2.
Install its development files (Debian: $3), or add the directory of its .pc file to PKG_CONFIG_PATH.])])
    $1_CFLAGS=`AS_ECHO([" $$1_CFLAGS"]) | $SED 's/ -I/ -isystem /g'`
])

AC_DEFUN([SPARSE_FIND_OPENMPI], [
    AC_ARG_WITH([openmpi],
        [AS_HELP_STRING([--with-openmpi=DIR],
            [the Open MPI installed in DIR @<:@default: the one on PATH@:>@])])
    AS_CASE([$with_openmpi],
        [no], [AC_MSG_ERROR([coll/sparse cannot be built without Open MPI])],
        [''|yes], [ompi_search_path=$PATH],
        [ompi_search_path=$with_openmpi/bin])
    AC_PATH_PROG([OMPI_INFO], [ompi_info], [], [$ompi_search_path])
    AS_IF([test -z "$OMPI_INFO"],
        [AC_MSG_ERROR([no ompi_info in $ompi_search_path.
Install Open MPI (Debian: openmpi-bin libopenmpi-dev), or name its prefix with --with-openmpi=DIR.])])

    AC_MSG_CHECKING([the release of Open MPI])
    ompi_info_text=`"$OMPI_INFO" --parsable 2>&AS_MESSAGE_LOG_FD
                    "$OMPI_INFO" --parsable --path all 2>&AS_MESSAGE_LOG_FD`
    SPARSE_OMPI_INFO([OMPI_VERSION], [ompi:version:full])
    SPARSE_OMPI_INFO([ompi_prefix], [path:prefix])
    SPARSE_OMPI_INFO([ompi_libdir], [path:libdir])
    SPARSE_OMPI_INFO([ompi_incdir], [path:incdir])
    SPARSE_OMPI_INFO([ompi_pkgincludedir], [path:pkgincludedir])
    SPARSE_OMPI_INFO([OMPI_COMPONENT_DIR], [path:pkglibdir])
    AC_MSG_RESULT([${OMPI_VERSION:-unknown}])
    AS_CASE([$OMPI_VERSION],
        [4.1.*|5.0.*|6.0.*], [],
        [''], [AC_MSG_ERROR([$OMPI_INFO does not run; config.log has what it printed])],
        [AC_MSG_ERROR([Open MPI $OMPI_VERSION is not supported: coll/sparse needs 4.1, 5.0 or 6.0.
Name another installation with --with-openmpi=DIR.])])

    # An Open MPI that bundles hwloc or PMIx installs their .pc files beside its own.
    export PKG_CONFIG_PATH="$ompi_libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
    SPARSE_LIBRARY([HWLOC], [hwloc], [libhwloc-dev])
    # 4.1 keeps PMIx behind a component of its own, which may bring another copy of the library.
    AS_CASE([$OMPI_VERSION], [4.*], [], [SPARSE_LIBRARY([PMIX], [pmix], [libpmix-dev])])

    MPI_CPPFLAGS="-isystem $ompi_incdir"
    MPI_LIBS="-L$ompi_libdir -lmpi"
    AS_CASE([$OMPI_VERSION], [6.*], [MPI_LIBS="$MPI_LIBS -lopen_mpi"])
    AS_IF([test "$ompi_prefix" != /usr], [MPI_LIBS="-Wl,-rpath,$ompi_libdir $MPI_LIBS"])
    OMPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $ompi_pkgincludedir $PMIX_CFLAGS"
    OMPI_LIBS="$MPI_LIBS -lopen-pal $PMIX_LIBS"
    AS_CASE([$OMPI_VERSION], [4.*], [OMPI_LIBS="$OMPI_LIBS -lopen-rte"])
    AC_SUBST([OMPI_VERSION])
    AC_SUBST([OMPI_COMPONENT_DIR])
    AC_SUBST([MPI_CPPFLAGS])
    AC_SUBST([MPI_LIBS])
    AC_SUBST([OMPI_CPPFLAGS])
    AC_SUBST([OMPI_LIBS])
])

dnl The installed headers include a few files that only the source tree has. config/headers stands in
dnl for those of the usual builds.
AC_DEFUN([SPARSE_ADD_OPENMPI_SOURCE], [
    AC_ARG_WITH([openmpi-source],
        [AS_HELP_STRING([--with-openmpi-source=DIR],
            [the unpacked source of the same Open MPI release, for headers that it does not
             install; rarely needed])])
    AS_IF([test "${with_openmpi_source:-no}" != no], [
        AS_IF([test ! -f "$with_openmpi_source/ompi/mca/coll/coll.h"],
            [AC_MSG_ERROR([--with-openmpi-source: $with_openmpi_source is not a source tree of Open MPI])])
        OMPI_SOURCE=`cd "$with_openmpi_source" && pwd`
        ompi_source_version=`$SED -n -e 's/^major=//p' -e 's/^minor=/./p' -e 's/^release=/./p' \
            "$OMPI_SOURCE/VERSION" | tr -d '\n'`
        AS_CASE([$OMPI_VERSION],
            ["$ompi_source_version"|"$ompi_source_version"@<:@a-z@:>@*], [],
            [AC_MSG_ERROR([$OMPI_SOURCE holds Open MPI $ompi_source_version, but $OMPI_VERSION is installed])])
        OMPI_CPPFLAGS="$OMPI_CPPFLAGS -idirafter $OMPI_SOURCE"
    ])
    AC_SUBST([OMPI_SOURCE])
])

AC_DEFUN([SPARSE_CHECK_OPENMPI_HEADERS], [
    AS_IF([test ! -f "$ompi_pkgincludedir/ompi/mca/coll/coll.h"],
        [AC_MSG_ERROR([Open MPI's development headers are not in $ompi_pkgincludedir.
Install them (Debian: libopenmpi-dev), or build Open MPI with --with-devel-headers.])])
    SPARSE_ADD_OPENMPI_SOURCE
    OMPI_CPPFLAGS="$OMPI_CPPFLAGS -idirafter `cd "$srcdir" && pwd`/config/headers"

    AC_MSG_CHECKING([whether Open MPI's development headers compile])
    sparse_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE $OMPI_CPPFLAGS $HWLOC_CFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include "ompi_config.h"
#include "ompi/communicator/communicator.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/mca/pml/pml.h"
]])], [ompi_headers_compile=yes], [ompi_headers_compile=no])
    CPPFLAGS=$sparse_saved_CPPFLAGS
    AC_MSG_RESULT([$ompi_headers_compile])

    AS_IF([test "$ompi_headers_compile" = no],
        [AC_MSG_ERROR([Open MPI's development headers do not compile; config.log has the error.
They include the headers of libevent and hwloc (Debian: libevent-dev libhwloc-dev).
If one of Open MPI's own is missing, as with threads other than POSIX's, unpack the source of
that release and add --with-openmpi-source=DIR. The source needs no configuring.])])
])

dnl Open MPI's own directory, unless the user has asked for a prefix of their own.
AC_DEFUN([SPARSE_COMPONENT_DIR], [
    AC_ARG_WITH([component-dir],
        [AS_HELP_STRING([--with-component-dir=DIR],
            [install the component in DIR @<:@default: Open MPI's own directory, or
             LIBDIR/openmpi under a prefix that is not Open MPI's@:>@])])
    AS_CASE([$with_component_dir],
        [/*], [componentdir=$with_component_dir],
        [''], [AS_CASE([$prefix],
            [NONE|"$ompi_prefix"], [componentdir=$OMPI_COMPONENT_DIR],
            [componentdir='${libdir}/openmpi'])],
        [AC_MSG_ERROR([--with-component-dir needs an absolute path])])
    AC_SUBST([componentdir])

    AC_ARG_WITH([modulefiles-dir],
        [AS_HELP_STRING([--with-modulefiles-dir=DIR],
            [install the module file under DIR @<:@default: DATAROOTDIR/modulefiles@:>@])])
    AS_CASE([$with_modulefiles_dir],
        [/*], [modulefilesdir=$with_modulefiles_dir],
        [''], [modulefilesdir='${datarootdir}/modulefiles'],
        [AC_MSG_ERROR([--with-modulefiles-dir needs an absolute path])])
    AC_SUBST([modulefilesdir])
])
