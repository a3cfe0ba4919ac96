# One Makefile builds everything. Each directory lists its own files in a fragment.

ACLOCAL_AMFLAGS = -I config/autotools -I config
AM_MAKEFLAGS = --no-print-directory

# Open MPI's headers bring their own HAVE_ macros, so configure's stay out. They also redefine
# PACKAGE_VERSION: a file that includes them finds ours in SPARSE_VERSION.
DEFS = -D_GNU_SOURCE -DPACKAGE_VERSION=\"$(VERSION)\" -DSPARSE_VERSION=\"$(VERSION)\" \
	$(VERSION_NUMBERS)
AM_CPPFLAGS = -I$(srcdir)/ompi_coll_sparse -Iompi_coll_sparse $(HWLOC_CFLAGS)
AM_CFLAGS = $(SPARSE_CFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
noinst_PROGRAMS =
dist_man_MANS =
EXTRA_DIST = autogen.sh quickstart README.md CHANGELOG.md LICENSE docs .ci .clang-format \
	.clang-tidy config/component.map config/modulefile.in config/headers config/debian.bash \
	debian/changelog debian/control debian/copyright debian/docs debian/rules debian/source \
	test/cluster test/debian test/install test/lint test/run test/slurm.bash test/tally.bash \
	test/model test/plan test/apps test/slow_motion
BUILT_SOURCES = ompi_coll_sparse/default_rules.inc ompi_coll_sparse/build_checksum.inc
CLEANFILES = $(BUILT_SOURCES)

include ompi_coll_sparse/rules/sources.am
include ompi_coll_sparse/topology/sources.am
include ompi_coll_sparse/plan/sources.am
include ompi_coll_sparse/engine/sources.am
include ompi_coll_sparse/mca/sources.am

# What needs no MPI: the component, the tools and the unit tests all link it statically.
noinst_LTLIBRARIES = libsparse_core.la
libsparse_core_la_SOURCES = $(rules_sources) $(topology_sources) $(plan_sources)
libsparse_core_la_LIBADD = $(HWLOC_LIBS)

# Installed by the rules below: libtool would add a .la file, and advice on linking against it.
noinst_LTLIBRARIES += mca_coll_sparse.la
mca_coll_sparse_la_SOURCES = $(engine_sources) $(mca_sources)
mca_coll_sparse_la_CPPFLAGS = $(AM_CPPFLAGS) $(OMPI_CPPFLAGS)
mca_coll_sparse_la_LIBADD = libsparse_core.la $(OMPI_LIBS) -ldl
mca_coll_sparse_la_LDFLAGS = -module -avoid-version -rpath $(componentdir) -Wl,-z,defs \
	-Wl,--version-script=$(srcdir)/config/component.map

install-exec-local: mca_coll_sparse.la
	$(MKDIR_P) '$(DESTDIR)$(componentdir)'
	$(INSTALL_PROGRAM) .libs/mca_coll_sparse.so '$(DESTDIR)$(componentdir)/mca_coll_sparse.so'
	@test '$(componentdir)' = '$(OMPI_COMPONENT_DIR)' || printf '%s\n' \
		'Open MPI does not search $(componentdir). To make it do so:' \
		'    export OMPI_MCA_opal_mca_base_component_path=$(OMPI_COMPONENT_DIR):$(componentdir)' \
		'or, which also turns the component on:' \
		'    module use $(modulefilesdir) && module load $(PACKAGE)'

modulefile = $(DESTDIR)$(modulefilesdir)/$(PACKAGE)/$(VERSION)
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(modulefilesdir)/$(PACKAGE)'
	$(SED) -e 's|%version%|$(VERSION)|; s|%openmpi%|$(OMPI_VERSION)|' \
		-e 's|%bindir%|$(bindir)|; s|%componentdir%|$(componentdir)|' \
		-e 's|%stockdir%|$(OMPI_COMPONENT_DIR)|' $(srcdir)/config/modulefile.in >'$(modulefile)'
	chmod 644 '$(modulefile)'

uninstall-local:
	rm -f '$(DESTDIR)$(componentdir)/mca_coll_sparse.so' '$(modulefile)'

EXTRA_DIST += ompi_coll_sparse/rules/default.rules
ompi_coll_sparse/default_rules.inc: ompi_coll_sparse/rules/default.rules
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | $(SED) 's/[0-9][0-9]*/&,/g' >$@.tmp && \
		mv $@.tmp $@

# Tells apart builds of one version, whatever their compiler.
checksummed = $(libsparse_core_la_SOURCES) $(mca_coll_sparse_la_SOURCES) \
	ompi_coll_sparse/rules/default.rules
ompi_coll_sparse/build_checksum.inc: $(checksummed) configure.ac
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
		printf '"%08x"\n' $$(cd $(srcdir) && cat $(checksummed) | cksum | cut -d ' ' -f 1) >$@

include ompi_coll_sparse/tools/tools.am
include test/unit/rules.am
include test/unit/layout.am
include test/unit/plan.am
include test/mpi/mpi.am
include test/engine/engine.am
include test/bench/bench.am
include examples/examples.am

# They hold the version.
$(mca_coll_sparse_la_OBJECTS) $(ompi_sparse_OBJECTS) $(ompi_sparse_tune_OBJECTS): configure.ac

AM_DISTCHECK_CONFIGURE_FLAGS = OMPI_INFO=$(OMPI_INFO) $(OMPI_SOURCE:%=--with-openmpi-source=%)

.PHONY: test-programs lint compiler-options
test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_LTLIBRARIES) $(check_PROGRAMS)

check-local:
	@BUILD=$(abs_builddir) $(srcdir)/test/run $(TESTS)

lint:
	@BUILD=$(abs_builddir) $(srcdir)/test/lint

# For clang-tidy, which runs in the source directory.
compiler-options: $(BUILT_SOURCES)
	@echo $(DEFS) -I$(abs_srcdir)/ompi_coll_sparse -I$(abs_builddir)/ompi_coll_sparse \
		$(HWLOC_CFLAGS) $(OMPI_CPPFLAGS) $(SPARSE_CFLAGS)

clean-local:
	rm -rf test/logs .mypy_cache
