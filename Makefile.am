# One non-recursive build: each folder adds its files in its own Makemodule.am.
ACLOCAL_AMFLAGS = -I m4

PUBLIC_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir)/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(top_srcdir)/lib -I$(top_srcdir)/tests \
	$(LIBDW_CFLAGS) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(JSON_C_CFLAGS) $(CRITERION_CFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla $(WERROR)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
pkginclude_HEADERS =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE docs scripts testdata

include lib/Makemodule.am
include preload/Makemodule.am
include tools/dwtype/Makemodule.am
include tools/patch/Makemodule.am
include examples/Makemodule.am
include bench/Makemodule.am
include tests/Makemodule.am
