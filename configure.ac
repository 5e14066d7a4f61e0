AC_PREREQ([2.69])
AC_INIT([dwtype], [0.2.0])
AC_CONFIG_SRCDIR([include/dwtype/dwtype.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([pic-only])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg.m4 is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])
PKG_INSTALLDIR

dnl DWT_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE)
AC_DEFUN([DWT_REQUIRE],
	[PKG_CHECK_MODULES([$1], [$2], [],
		[AC_MSG_ERROR([$2 is missing: install the package $3])])])
DWT_REQUIRE([LIBELF], [libelf >= 0.188], [libelf-dev])
DWT_REQUIRE([LIBDW], [libdw >= 0.188], [libdw-dev])
DWT_REQUIRE([ZSTD], [libzstd], [libzstd-dev])
DWT_REQUIRE([LZMA], [liblzma], [liblzma-dev])
AC_CHECK_HEADER([bzlib.h], [], [AC_MSG_ERROR([libbz2 is missing; on Debian, install libbz2-dev])])
DWT_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
DWT_REQUIRE([DEFLATE], [libdeflate], [libdeflate-dev])
DWT_REQUIRE([JSON_C], [json-c], [libjson-c-dev])

AC_SEARCH_LIBS([dlopen], [dl])

dnl Debian's Zydis has no pkg-config file.
AC_CHECK_HEADER([Zydis/Zydis.h], [],
	[AC_MSG_ERROR([Zydis/Zydis.h is missing: install the package libzydis-dev])])
AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [AC_SUBST([ZYDIS_LIBS], [-lZydis])],
	[AC_MSG_ERROR([Zydis 4 or later is missing: install the package libzydis-dev])])

dnl libclang has no pkg-config file, and Debian keeps each version in a folder of its own.
AC_ARG_WITH([libclang],
	[AS_HELP_STRING([--with-libclang@<:@=PREFIX@:>@],
		[for advise --format=patch (default: if it is found)])],
	[], [with_libclang=auto])
AS_CASE([$with_libclang],
	[no], [clang_prefixes=],
	[yes|auto], [clang_prefixes="$(ls -d /usr/lib/llvm-* 2>/dev/null | sort -rV) /usr/local /usr"],
	[clang_prefixes=$with_libclang])
have_libclang=no
AC_MSG_CHECKING([for libclang])
for clang_prefix in $clang_prefixes; do
	saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
	LIBCLANG_CFLAGS="-I$clang_prefix/include" LIBCLANG_LIBS="-L$clang_prefix/lib -lclang"
	CPPFLAGS="$CPPFLAGS $LIBCLANG_CFLAGS" LIBS="$LIBCLANG_LIBS $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <clang-c/Index.h>]],
		[[clang_File_tryGetRealPathName(0);]])], [have_libclang=$clang_prefix])
	CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
	test "$have_libclang" = no || break
done
AC_MSG_RESULT([$have_libclang])
AS_IF([test "$have_libclang" = no && test "$with_libclang" != no && test "$with_libclang" != auto],
	[AC_MSG_ERROR([libclang is missing: install the package libclang-dev])])
AC_SUBST([LIBCLANG_CFLAGS])
AC_SUBST([LIBCLANG_LIBS])
AM_CONDITIONAL([HAVE_LIBCLANG], [test "$have_libclang" != no])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes],
	[have_criterion=no
	 AC_MSG_WARN([Criterion is missing: for make check, install the package libcriterion-dev])])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile lib/dwtype.pc lib/export/dwtype-export.pc])
AC_OUTPUT
