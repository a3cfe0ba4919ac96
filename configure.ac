AC_PREREQ([2.69])
AC_INIT([coll/sparse], [0.2.0], [], [ompi-coll-sparse])
AC_CONFIG_SRCDIR([ompi_coll_sparse/rules/default.rules])
AC_CONFIG_AUX_DIR([config/autotools])
AC_CONFIG_MACRO_DIRS([config/autotools config])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects nostdinc tar-ustar -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkgconf])])
PKG_PROG_PKG_CONFIG

AC_SUBST([VERSION_NUMBERS], [m4_bpatsubst(AC_PACKAGE_VERSION, [\(.*\)\.\(.*\)\.\(.*\)],
    ['-DSPARSE_MAJOR_VERSION=\1 -DSPARSE_MINOR_VERSION=\2 -DSPARSE_RELEASE_VERSION=\3'])])

SPARSE_FIND_OPENMPI
SPARSE_CHECK_OPENMPI_HEADERS
SPARSE_COMPONENT_DIR
SPARSE_COMPILER_OPTIONS

AC_CONFIG_FILES([Makefile env.sh:config/env.sh.in])
AC_OUTPUT

AC_MSG_NOTICE([coll/sparse $PACKAGE_VERSION for Open MPI $OMPI_VERSION in $ompi_prefix])
