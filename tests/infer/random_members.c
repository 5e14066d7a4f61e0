/*
 * No compiler records which member an access of Go, Rust or Fortran is to, so these programs make
 * it plain. Each function reaches a struct by some route, among decoys, and touches one member of
 * it. Only such members have two bytes, so the access of that size must be named as that member, or
 * refused.
 */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "infer/generated.h"
#include "support/accesses.h"
#include "support/support.h"

enum {
	STRUCT_COUNT = 8,
	MEMBER_COUNT = 6,
	MOST_DECOYS = 4,
	ROUNDS = 4, /* functions for each route */
	MOST_FUNCTIONS = 256,
};

/*
 * In a template, $T is the struct and $m its member, $f the filler after that, and $D another
 * struct. $K is the function's number. $A and $B are parameters that only get in the way,
 * $R such results, $V values for those, and $_ a blank for each.
 */
struct dialect {
	const char *prelude, *struct_start, *member, *struct_end, *after_structs;
	const char *const *fillers, *const *decoys, *const *decoy_values, *const *routes;
	size_t filler_count, decoy_count, route_count;
	const char *before_type, *function_prefix;
};

struct touch {
	unsigned number, target, other, member;
	unsigned results[MOST_DECOYS], result_count;
};

static void emit_template(struct program_writer *writer, const struct dialect *dialect,
			  const struct touch *touch, const char *template);

static void emit_parameters(struct program_writer *writer, const struct dialect *dialect,
			    const struct touch *touch, unsigned first)
{
	for (unsigned i = pick(writer, MOST_DECOYS); i-- > 0;) {
		EMIT(writer, "%s%s", pick(writer, 4) ? format("x%u", first + i) : "_",
		     dialect->before_type);
		emit_template(writer, dialect, touch,
			      dialect->decoys[pick(writer, dialect->decoy_count)]);
		EMIT(writer, ", ");
	}
}

static void emit_results(struct program_writer *writer, const struct dialect *dialect,
			 const struct touch *touch, const char *const *texts)
{
	for (unsigned i = 0; i < touch->result_count; i++) {
		emit_template(writer, dialect, touch, texts ? texts[touch->results[i]] : "_");
		EMIT(writer, ", ");
	}
}

static void emit_template(struct program_writer *writer, const struct dialect *dialect,
			  const struct touch *touch, const char *template)
{
	for (const char *at = template; *at; at++) {
		char key = (char)(*at == '$' ? *++at : '\0');

		if (key == 'T' || key == 'D')
			EMIT(writer, "S%u", key == 'T' ? touch->target : touch->other);
		else if (key == 'm')
			EMIT(writer, "m%u_%u", touch->target, touch->member);
		else if (key == 'f')
			EMIT(writer, "filler%u", touch->member);
		else if (key == 'K')
			EMIT(writer, "%u", touch->number);
		else if (key == 'A' || key == 'B')
			emit_parameters(writer, dialect, touch, key == 'A' ? 0 : MOST_DECOYS);
		else if (key)
			emit_results(writer, dialect, touch,
				     key == 'R'	  ? dialect->decoys
				     : key == 'V' ? dialect->decoy_values
						  : NULL);
		else
			EMIT(writer, "%c", *at);
	}
}

static void emit_structs(struct program_writer *writer, const struct dialect *dialect)
{
	for (unsigned i = 0; i < STRUCT_COUNT; i++) {
		struct touch touch = { .target = i, .other = (i + 1) % STRUCT_COUNT };

		emit_template(writer, dialect, &touch, dialect->struct_start);
		for (; touch.member < MEMBER_COUNT; touch.member++) {
			emit_template(writer, dialect, &touch, dialect->member);
			if (pick(writer, 2)) {
				emit_template(
					writer, dialect, &touch,
					dialect->fillers[pick(writer, dialect->filler_count)]);
			}
		}
		emit_template(writer, dialect, &touch, dialect->struct_end);
	}
}

/* Returns how many functions it has written. */
static unsigned emit_program(struct program_writer *writer, const struct dialect *dialect,
			     struct touch *touches)
{
	unsigned count = ROUNDS * dialect->route_count;

	cr_assert_leq(count, MOST_FUNCTIONS);
	EMIT(writer, "%s", dialect->prelude);
	emit_structs(writer, dialect);
	EMIT(writer, "%s", dialect->after_structs ? dialect->after_structs : "");
	for (unsigned i = 0; i < count; i++) {
		struct touch *touch = &touches[i];

		*touch = (struct touch){ .number = i, .target = pick(writer, STRUCT_COUNT) };
		touch->other = (touch->target + 1 + pick(writer, STRUCT_COUNT - 1)) % STRUCT_COUNT;
		touch->member = pick(writer, MEMBER_COUNT);
		touch->result_count = dialect->decoy_count ? pick(writer, MOST_DECOYS) : 0;
		for (unsigned j = 0; j < touch->result_count; j++)
			touch->results[j] = pick(writer, dialect->decoy_count);
		emit_template(writer, dialect, touch, dialect->routes[i % dialect->route_count]);
		EMIT(writer, "\n");
	}
	return count;
}

/* Whether the touch is named. */
static bool check_touch(struct dwt_module *module, const struct dialect *dialect,
			const struct touch *touch)
{
	const char *function = format("%sf%u", dialect->function_prefix, touch->number);
	const char *member = format("m%u_%u", touch->target, touch->member);
	const char *route = dialect->routes[touch->number % dialect->route_count];
	struct accesses found = accesses_of(module, function);
	unsigned named = 0, seen = 0;

	for (const struct dwt_access *access = found.items; access < found.items + found.count;
	     access++) {
		if (access->size != sizeof(uint16_t))
			continue;
		seen++;
		named += access->reason == DWT_REASON_OK;
		cr_expect(access->reason != DWT_REASON_OK ||
				  (access->member && strstr(access->member, member)),
			  "%s touches %s, not %s, by\n%s", function, member,
			  describe_access(access), route);
	}
	cr_expect_gt(seen, 0, "%s touches nothing, by\n%s", function, route);
	if (named < seen)
		cr_log_info("%s is refused:\n%s", function, route);
	free(found.items);
	return named == seen;
}

static void check_touches(struct dwt_module *module, const struct dialect *dialect,
			  const struct touch *touches, unsigned count, unsigned least_percent)
{
	unsigned named = 0;

	for (unsigned i = 0; i < count; i++)
		named += check_touch(module, dialect, &touches[i]);
	cr_log_info("%u of %u are named", named, count);
	cr_expect_geq(100 * named, least_percent * count, "only %u of %u are named", named, count);
}

#define GO(parameters, body)                                                                       \
	"func init() { keep = append(keep, f$K) }\n"                                               \
	"func f$K($A" parameters ", $Bi int) (n int) { " body "; return }\n"
#define GO_GIVER "//go:noinline\nfunc g$K(p *$T, d *$D) ($R*$T, *$D) { return $Vp, d }\n"

static const char *const go_routes[] = {
	GO("p *$T", "p.$m++"),
	GO("s []$T", "s[i].$m++"),
	GO("s []*$T", "for j := range s { n += int(s[j].$m) }"),
	GO("s [][]$T", "s[i][1:][i].$m = 7"),
	GO("s []$T", "n = int(append(s, s...)[i].$m)"),
	GO("a *[9]$T", "a[i].$m++"),
	GO("a [2]*$T", "a[i].$m++"),
	GO("h struct { b byte; d *$D; c int32; p *$T }", "h.d.head++; h.p.$m++"),
	GO("h *struct { d *$D; p *$T }, d *$D", "p := h.p; h.d = d; p.$m++"),
	"var v$K *$T\n" GO("d *$D", "sink = d; v$K.$m++"),
	"var v$K [3]$T\n" GO("d *$D", "v$K[i].$m++"),
	GO("m map[int]$T", "n = int(m[i].$m)"),
	GO("m map[string]*$T, k string", "m[k].$m++"),
	GO("m map[[3]int]*$T", "if p, ok := m[[3]int{i}]; ok { p.$m++ }"),
	GO("m map[*$D]*$T", "for k, v := range m { k.head++; v.$m++ }"),
	GO("m map[*$T]*$D", "for k := range m { k.$m++ }"),
	GO("c chan *$T, e chan *$D", "(<-e).head++; (<-c).$m++"),
	GO("c chan *$T, e chan *$D", "select { case d := <-e: d.head++; case p := <-c: p.$m++ }"),
	GO("e, o any", "o.(*$D).head++; e.(*$T).$m++"),
	GO("e Shape", "e.(*$T).$m++"),
	GO("e []Shape", "any(e[i]).(*$T).$m++"),
	GO("h *struct { s Shape; e any }", "h.s.(*$D).head++; h.e.(*$T).$m++"),
	GO("h *struct { n int; e any }, p *$T", "h.e.(*$D).head++; p.$m++"),
	GO("e any", "if d, ok := e.(*$D); ok { d.head++ } else if p, ok := e.(*$T); ok { p.$m++ }"),
	GO("e any", "d, _ := e.(*$D); p, _ := e.(*$T); sink = d; p.$m++"),
	GO("e Shape", "switch v := e.(type) { case *$D: v.head++; case *$T: sink = i; v.$m++ }"),
	GO("e any",
	   "switch v := e.(type) { case int: n = v; case []$T: v[i].$m++; case *$D: v.head++ }"),
	GO("d *$D", "sink = d; sink = &$T{$m: uint16(i)}"),
	GO("d *$D", "sink = []$T{1: {$m: uint16(i)}}"),
	GO("d *$D", "n = int(make([]$T, i)[i/2].$m)"),
	GO_GIVER GO("p *$T, d *$D", "$_q, e := g$K(p, d); e.head++; q.$m++"),
	GO("g func() ($R*$T, *$D)", "$_q, e := g(); e.head++; q.$m++"),
	GO("g func(*$D, **$D) *$T, d *$D", "g(d, nil).$m++"),
	GO("e interface { A() *$D; B() *$T; C() *$D }", "e.A().head++; e.B().$m++; e.C().head++"),
	GO("g func([2]*$D), h func() [2]*$T, d *$D", "g([2]*$D{d, d}); h()[0].$m++"),
	GO("p *$T, d *$D", "same(d).head++; same(p).$m++"),
	GO("b *Box[*$T], d *Box[*$D]", "d.get().head++; b.get().$m++"),
	GO("b *Box[$T]", "b.after().value.$m++"),
	GO("p *$T, d *$D", "sink = func() { d.head++; p.$m++ }"),
	GO("s []$T, d *$D", "sink = func() { d = nil; s[i].$m++ }"),
	GO("p *$T, d *$D", "defer func() { p.$m++ }(); sink = d; d.head = same(i)"),
};

static const char *const go_fillers[] = { "$f int32\n", "$f *$D\n", "$f float64\n", "$f string\n",
					  "$f byte\n" };
static const char *const go_decoys[] = { "*$D",	       "int",	   "float64", "string",
					 "[]$D",       "[2]*$D",   "[1]*$D",  "any",
					 "complex128", "struct{}", "func()",  "Pair" };
static const char *const go_values[] = { "d",	     "1", "1", "\"\"",	     "nil", "[2]*$D{}",
					 "[1]*$D{}", "d", "1", "struct{}{}", "nil", "Pair{}" };

static const struct dialect go = {
	.prelude = "package main\n"
		   "type Shape interface { Area() int }\n"
		   "type Pair struct { a byte; f float32; p *int }\n"
		   "type Box[T any] struct { next *Box[T]; value T }\n"
		   "//go:noinline\nfunc (b *Box[T]) get() T { return b.value }\n"
		   "//go:noinline\nfunc (b *Box[T]) after() *Box[T] { return b.next }\n"
		   "//go:noinline\nfunc same[T any](x T) T { return x }\n"
		   "var sink any\nvar keep []any\n"
		   "func main() { sink = keep; println(sink) }\n",
	.struct_start = "func (s *$T) Area() int { return 0 }\ntype $T struct {\nhead int\n",
	.member = "$m uint16\n",
	.struct_end = "}\n",
	.fillers = go_fillers,
	.filler_count = ARRAY_SIZE(go_fillers),
	.decoys = go_decoys,
	.decoy_values = go_values,
	.decoy_count = ARRAY_SIZE(go_decoys),
	.routes = go_routes,
	.route_count = ARRAY_SIZE(go_routes),
	.before_type = " ",
	.function_prefix = "main.",
};

static void check_go(uint64_t seed, const char *machine, const char *options)
{
	struct program_writer writer = start_program(seed);
	struct dwt_context *context = create_context(NULL);
	struct touch touches[MOST_FUNCTIONS];
	unsigned count = emit_program(&writer, &go, touches);
	const char *source = scratch_path("members.go");

	write_file(source, writer.source.chars.items, writer.source.chars.count);
	dwi_text_free(&writer.source);
	check_touches(open_module(context, build_go(source, machine, options)), &go, touches, count,
		      90);
	dwt_context_destroy(context);
}

Test(random_members, go_on_x86_64)
{
	check_go(1, "amd64", "");
}

Test(random_members, go_on_aarch64)
{
	check_go(2, "arm64", "");
}

Test(random_members, go_unoptimised)
{
	check_go(3, "amd64", "-gcflags='-N -l'");
}

/* The number keeps rustc from merging two functions. */
#define RUST(parameters, body)                                                                     \
	"#[no_mangle] pub fn f$K($A" parameters ", $Bi: usize) -> u64 { $K + (" body ") as u64 "   \
	"}\n"
#define RUST_GIVER                                                                                 \
	"#[inline(never)] #[no_mangle] pub fn g$K(p: &'static $T, d: &'static $D)"                 \
	" -> ($R&'static $T, &'static $D) { d.count.set($K); ($Vp.own, d.own) }\n"

static const char *const rust_routes[] = {
	RUST("p: &$T", "p.$m"),
	RUST("p: &mut $T", "{ p.$m = 7; i }"),
	RUST("s: &[$T]", "s[i].$m"),
	RUST("s: &[&$T]", "s.iter().fold(1u64, |n, p| n.wrapping_mul(n) ^ p.$m as u64)"),
	RUST("v: &Vec<$T>", "v[i].$m"),
	RUST("v: &Vec<Box<$T>>, d: &Vec<Box<$D>>", "d[i].head + v[i].$m as u64"),
	RUST("v: &Vec<Vec<$T>>", "v[i].last().unwrap().$m"),
	RUST("v: &std::collections::VecDeque<$T>", "v[i].$m"),
	RUST("l: &std::collections::LinkedList<$T>", "l.front().unwrap().$m"),
	RUST("p: Option<&$T>", "p.map_or(0, |p| p.$m)"),
	RUST("p: &Option<Box<$T>>", "p.as_ref().unwrap().$m"),
	RUST("p: &std::rc::Rc<$T>", "p.$m"),
	RUST("p: &std::sync::Arc<$T>", "p.$m"),
	RUST("p: &std::cell::RefCell<$T>", "p.borrow().$m"),
	RUST("t: (&$D, &$T)", "t.0.head + t.1.$m as u64"),
	RUST("t: (u8, &$D, u32, &$T)", "t.1.head + t.3.$m as u64"),
	RUST("e: Result<&$T, &$D>", "match e { Ok(p) => p.$m as u64, Err(d) => d.head }"),
	RUST("e: &Result<Box<$D>, Box<$T>>", "match e { Ok(d) => d.head, Err(p) => p.$m as u64 }"),
	RUST("e: &Result<$T, $D>", "match e { Ok(p) => p.$m as u64, Err(d) => d.head }"),
	RUST("e: &dyn std::any::Any", "if let Some(d) = e.downcast_ref::<$D>() { d.head } "
				      "else { e.downcast_ref::<$T>().unwrap().$m as u64 }"),
	RUST("g: &dyn Fn(&$D) -> &'static $T, d: &$D", "g(d).$m"),
	RUST("g: fn() -> (&'static $D, &'static $T)", "g().1.$m"),
	RUST("p: &$T, d: &$D", "same(d).head + same(p).$m as u64"),
	RUST_GIVER RUST("p: &'static $T, d: &'static $D",
			"{ let ($_q, e) = g$K(p, d); e.head + q.$m as u64 }"),
};

static const char *const rust_fillers[] = { "$f: u32,\n", "$f: &'static $D,\n", "$f: f64,\n",
					    "$f: u8,\n" };
static const char *const rust_decoys[] = { "&'static $D",  "u64",	"f64",
					   "&'static str", "()",	"Option<&'static $D>",
					   "u128",	   "[usize; 3]" };
static const char *const rust_values[] = { "d", "1", "1.0", "\"\"", "()", "None", "1", "[1; 3]" };

static const struct dialect rust = {
	.prelude = "#![allow(warnings)]\n"
		   "#[inline(never)] fn same<T>(x: &T) -> &T { unsafe { "
		   "std::ptr::read_volatile(&x) } }\n",
	.struct_start =
		"pub struct $T {\nhead: u64,\ncount: std::cell::Cell<u64>,\nown: &'static $T,\n",
	.member = "$m: u16,\n",
	.struct_end = "}\n",
	.fillers = rust_fillers,
	.filler_count = ARRAY_SIZE(rust_fillers),
	.decoys = rust_decoys,
	.decoy_values = rust_values,
	.decoy_count = ARRAY_SIZE(rust_decoys),
	.routes = rust_routes,
	.route_count = ARRAY_SIZE(rust_routes),
	.before_type = ": ",
	.function_prefix = "",
};

Test(random_members, rust)
{
	struct program_writer writer = start_program(4);
	struct dwt_context *context = create_context(NULL);
	struct touch touches[MOST_FUNCTIONS];
	unsigned count = emit_program(&writer, &rust, touches);
	const char *source = scratch_path("members.rs"), *object = scratch_path("members.o");

	require_tool("rustc");
	write_file(source, writer.source.chars.items, writer.source.chars.count);
	dwi_text_free(&writer.source);
	output_of("MAKEFLAGS= rustc -g -O -Ccodegen-units=1 --crate-type=lib --emit=obj %s -o %s "
		  "2>&1",
		  source, object);
	check_touches(open_module(context, object), &rust, touches, count, 70);
	dwt_context_destroy(context);
}

#define FORTRAN(declaration, body)                                                                 \
	"subroutine f$K(d, x, i, j, n)\nuse types\ntype($D) :: d(:)\n" declaration "\n"            \
	"do k = 1, j\nn = n * 3 + d(k)%head + " body "\nend do\nend subroutine\n"
#define FORTRAN_MODULE(declaration) "module v$K\nuse types\n" declaration "\nend module\n"
#define FORTRAN_USER(declaration, body)                                                            \
	"subroutine f$K(h, i, j, n)\nuse v$K\n" declaration "\n"                                   \
	"do k = 1, j\nn = n * 3 + " body "\nend do\nend subroutine\n"

static const char *const fortran_routes[] = {
	FORTRAN("type($T) :: x", "x%$m"),
	FORTRAN("class($T) :: x", "x%$m"),
	FORTRAN("type($T), pointer :: x", "x%$m"),
	FORTRAN("type($T) :: x(j)", "x(k)%$m"),
	FORTRAN("type($T) :: x(i, *)", "x(2, k)%$m"),
	FORTRAN("type($T) :: x(3, 5)", "x(i, k)%$m"),
	FORTRAN("type($T) :: x(:)", "x(k + 1)%$m"),
	FORTRAN("type($T) :: x(0:, :, :)", "x(i, k, 3)%$m"),
	FORTRAN("type($T), contiguous :: x(:, :)", "x(k, i)%$m"),
	FORTRAN("type($T), allocatable :: x(:, :)", "x(k - 1, i)%$m"),
	FORTRAN("type($T), pointer :: x(:)", "x(2 * k)%$m"),
	FORTRAN("class($T) :: x(:)", "x(k)%$m"),
	FORTRAN_MODULE("type($D), allocatable :: d(:)\ntype($T), allocatable :: x(:, :)")
		FORTRAN_USER("", "d(k)%head + x(i, k)%$m"),
	FORTRAN_MODULE("type($D) :: d(50)\ntype($T) :: x(0:4, 3, 6)\ntype($D) :: y(50)")
		FORTRAN_USER("", "x(k - 1, i, k)%$m"),
	FORTRAN_MODULE("type holder\ntype($D) :: d(20)\ntype($T) :: x(4, 5)\nend type")
		FORTRAN_USER("type(holder) :: h", "h%x(k, i)%$m"),
	FORTRAN_MODULE("") FORTRAN_USER(
		"type($D) :: d(9), y(9)\ntype($T) :: x(4, 5)\ncall fill$K(d, x, y)", "x(k, i)%$m"),
	FORTRAN_MODULE("type($T) :: x(7, 9)") FORTRAN_USER("", "x(k, i)%$m"),
	FORTRAN_MODULE(
		"type holder\ntype($D), pointer :: d(:)\ntype($T), allocatable :: x(:)\nend type")
		FORTRAN_USER("type(holder) :: h(:)", "h(i)%d(k)%head + h(k)%x(i)%$m"),
};

static const char *const fortran_fillers[] = { "real(8) :: $f\n", "integer :: $f(3)\n",
					       "character(5) :: $f\n", "real, pointer :: $f(:)\n" };

static const struct dialect fortran = {
	.prelude = "module types\n",
	.struct_start = "type $T\ninteger :: head\n",
	.member = "integer(2) :: $m\n",
	.struct_end = "end type\n",
	.after_structs = "end module\n",
	.fillers = fortran_fillers,
	.filler_count = ARRAY_SIZE(fortran_fillers),
	.routes = fortran_routes,
	.route_count = ARRAY_SIZE(fortran_routes),
	.function_prefix = "",
};

static void check_fortran(uint64_t seed, const char *level)
{
	struct program_writer writer = start_program(seed);
	struct dwt_context *context = create_context(NULL);
	struct touch touches[MOST_FUNCTIONS];
	unsigned count = emit_program(&writer, &fortran, touches);
	const char *command =
		format("gfortran -xf95 -ffree-form -fno-ipa-icf -J%s %s", scratch_path(""), level);

	check_touches(build_generated(&writer, command, context), &fortran, touches, count, 80);
	dwt_context_destroy(context);
}

Test(random_members, fortran)
{
	check_fortran(5, "-O2");
}

Test(random_members, fortran_unoptimised)
{
	check_fortran(6, "-O0");
}
