/* For random types and random accesses to them, the rows of a layout add up to its type. */
#include "base/text.h"
#include "shop.h"

enum {
	TYPES = 60,
	ACCESSES = 12,
};

static const char *random_scalar(uint64_t *seed)
{
	static const char *const scalars[] = {
		"char", "short", "int", "long", "double", "__int128"
	};

	return scalars[next_random(seed) % ARRAY_SIZE(scalars)];
}

static void add_members(struct text *source, uint64_t *seed, unsigned depth)
{
	for (uint64_t left = 1 + next_random(seed) % 4; left; left--) {
		uint64_t kind = next_random(seed) % (depth < 3 ? 7 : 3);
		size_t name = source->chars.count;

		if (kind == 0) {
			dwi_text_printf(source, "unsigned m%zu:%d;", name,
					(int)(1 + next_random(seed) % 20));
			continue;
		}
		dwi_text_append(source, kind < 3   ? random_scalar(seed)
					: kind < 5 ? "union {"
						   : "struct {");
		if (kind >= 3) {
			add_members(source, seed, depth + 1);
			dwi_text_append(source, "}");
		}
		if (kind < 3 || next_random(seed) % 4)
			dwi_text_printf(source, next_random(seed) % 4 ? " m%zu" : " m%zu[3]", name);
		dwi_text_append(source, ";");
	}
}

/* Reads land on members, holes and flexible arrays alike. */
static const char *random_source(uint64_t seed)
{
	struct text source = { 0 };
	const char *copy;

	for (int i = 0; i < TYPES; i++) {
		dwi_text_printf(&source, "struct t%d { char first;", i);
		add_members(&source, &seed, 0);
		if (i % 3 == 0)
			dwi_text_append(&source, "union { long word; char byte; } rest[];");
		dwi_text_printf(&source, "};\nvoid read%d(struct t%d *p) {", i, i);
		for (int j = 0; j < ACCESSES; j++)
			dwi_text_printf(&source,
					"*(volatile %s *)((char *)p + %d %% (sizeof(*p) + 8));",
					random_scalar(&seed),
					(int)(next_random(&seed) % 64 * (j % 2 ? 8 : 1)));
		dwi_text_append(&source, "}\n");
	}
	dwi_text_append(&source, "int main() {}\n");
	copy = format("%s", dwi_text_string(&source));
	dwi_text_free(&source);
	return copy;
}

/* The awk program sets `want` at a type's heading, adds rows to `got`, and calls done(). */
static void expect_sums(const char *report, const char *program)
{
	const char *result = output_of("%s | tr -d , | awk 'function done() { if (want) { n++; if "
				       "(got != want) print name, got, "
				       "want }; want = got = 0 } %s END { done(); print n }'",
				       report, program);

	cr_expect_geq(strtol(result, NULL, 10), TYPES * 9 / 10, "%s:\n%s", report, result);
}

Test(sums, rows_add_up_to_their_type)
{
	static const char *const options[] = { "-n 1000 --cutoff 0", "--all" };

	for (uint64_t seed = 1; seed <= 2; seed++) {
		const char *recording =
			record_every_access(compile_program("random", random_source(seed)), 1);

		for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
			expect_sums(
				format("dwtype report %s %s", options[i], recording),
				"/^[^ ]/ { done() } /^struct t[0-9]+: / { name = $2; want = $3 } "
				"want && $1 ~ /^[0-9]+\\.[0-9]%$/ { got += $2 }");
			expect_sums(format("dwtype report -f html %s %s", options[i], recording),
				    "BEGIN { FS = \"[<>; ]+\" } /^<section/ { done(); name = $0 } "
				    "/^<p>[0-9]+ bytes?; / && name ~ /\"type-/ { want = $5 } "
				    "want && /^<tr id=.*%<.td><td>/ { sub(/^[^%]*%<.td><td>/, "
				    "\"\"); got += $1 }");
		}
	}
}
