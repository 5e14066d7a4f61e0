/*
 * The answers that a source in testdata/flow expects. A case is a function whose line starts with
 * CASE, or in Rust with "pub fn". Its comments that start with "=>" hold markers, parted by ";":
 *
 *   [maybe|or] DIRECTION TYPE-OR-REASON [.MEMBER] [KEY=VALUE]...
 *
 * "or" gives another right answer for the marker before it.
 * A comment on a line of its own speaks of the next line of code. "..." in a type or member stands
 * for any text. An index in MEMBER, as in tail[3], fixes the offset. The keys:
 *
 *   variable, evidence, reason, members (with commas), flag (atomic or indexed), size
 *   offset  for a type that gdb cannot look up
 *   in      the builds that must have the access, as in gcc-O2,aarch64; the others may have it
 */
#ifndef DWT_TESTS_INFER_MARKERS_H
#define DWT_TESTS_INFER_MARKERS_H

#include <dwtype/dwtype.h>

#include "base/vec.h"

struct marker {
	const char *function, *text;
	const char *type, *member;
	const char *variable, *evidence, *reason, *members, *flag, *size, *offset, *in;
	unsigned line, direction;
	bool is_optional, is_alternative;
};

struct markers {
	struct marker *items;
	size_t count;
};

/* Those of the cases whose names start with the prefix; the caller frees items. */
struct markers read_markers(const char *source, const char *prefix);

/* Whether the build, such as "gcc-O2-pic", must have the marker's access. */
bool is_required(const struct marker *marker, const char *variant);

/* Whether the marker states this access's type or reason, and its direction, for the member. */
bool allows(const struct marker *marker, const struct dwt_access *access, const char *member);

/* Whether the access is also as the marker's keys say. */
bool has_details(const struct marker *marker, const struct dwt_access *access);

#endif
