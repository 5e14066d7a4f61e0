/*
 * Helpers on libdw's Dwarf_Die, for programs that read DWARF themselves. Link with libdw too.
 *
 * They keep no state. An input DIE may also be the output. Outputs are set only on DWT_OK.
 * A const string belongs to libdw and lives as long as its Dwarf; a `char **` output is the
 * caller's to free(). Every address is a link-time one, and every register a DWARF number.
 *
 * DWT_NOT_FOUND means that sound DWARF lacks what was asked for. A dangling or circular reference
 * is DWT_MALFORMED, and nesting beyond the limits in docs/helpers.md is DWT_LIMIT_EXCEEDED.
 */
#ifndef DWTYPE_DIE_H
#define DWTYPE_DIE_H

#include <dwtype/die_line.h>
#include <dwtype/die_location.h>
#include <dwtype/die_name.h>
#include <dwtype/die_scope.h>
#include <dwtype/die_tree.h>
#include <dwtype/die_type.h>

#endif
