/* Names what an access touches: its member, or all that a wide or masked one covers. */
#include <string.h>

#include "type/locate.h"

enum {
	COVER_BUDGET = 4096
};

static void append_steps(struct path_spelling *spelling, const struct field *const *steps,
			 unsigned length)
{
	for (unsigned i = 0; i < length; i++) {
		const struct field *field = steps[i];

		if (field)
			dwi_spell_member(spelling, field->name, field->flags, field->shape->name);
		else
			dwi_spell_element(spelling);
	}
}

static void append_path(struct path_spelling *spelling, const struct path *prefix,
			const struct path *path, unsigned length)
{
	spelling->start = spelling->text.chars.count;
	spelling->base = NULL;
	append_steps(spelling, prefix->steps, prefix->length);
	append_steps(spelling, path->steps, length);
}

static const char *finish(struct type_table *table, struct path_spelling *spelling)
{
	const char *name = dwi_types_text(table, &spelling->text);

	return name && *name ? name : NULL;
}

static const char *spell(struct type_table *table, const struct path *prefix,
			 const struct path *path, unsigned length)
{
	struct path_spelling spelling = { 0 };

	append_path(&spelling, prefix, path, length);
	return finish(table, &spelling);
}

const char *dwi_spell_steps(struct type_table *table, const struct field *const *steps,
			    unsigned length)
{
	struct path_spelling spelling = { 0 };

	append_steps(&spelling, steps, length);
	return finish(table, &spelling);
}

static const char *last_name(const struct path *path, unsigned length)
{
	while (length-- > 0)
		if (path->steps[length] && path->steps[length]->name)
			return path->steps[length]->name;
	return "";
}

unsigned dwi_shared_steps(const struct path *left, const struct path *right)
{
	unsigned same = 0;

	while (same < left->length && same < right->length &&
	       left->steps[same] == right->steps[same])
		same++;
	return same;
}

/* Whether two paths part at a Rust enum, whose variants are never one thing under two names. */
static bool part_at_variants(const struct path *left, const struct path *right)
{
	unsigned shared = dwi_shared_steps(left, right);

	return shared < left->length && left->steps[shared] && left->steps[shared]->is_variant;
}

/* Arms that start alike repeat a member under one name, and then any of them will do. */
static bool arms_agree(const struct placement *placement, const unsigned *lengths)
{
	const char *first = last_name(&placement->places[0].path, lengths[0]);

	for (unsigned i = 1; i < placement->count; i++)
		if (strcmp(last_name(&placement->places[i].path, lengths[i]), first) != 0 ||
		    (part_at_variants(&placement->places[0].path, &placement->places[i].path) &&
		     dwi_shared_steps(&placement->places[0].path, &placement->places[i].path) <
			     lengths[0]))
			return false;
	return true;
}

/* A path stops at the outermost named union in which it has a rival. */
static unsigned certain_steps(const struct path *prefix, const struct placement *placement,
			      unsigned index)
{
	const struct path *path = &placement->places[index].path;
	unsigned certain = path->length;

	for (unsigned i = 0; i < placement->count; i++) {
		unsigned shared = dwi_shared_steps(path, &placement->places[i].path);
		const struct path *holder = shared ? path : prefix;
		unsigned length = shared ? shared : prefix->length;

		if (length && (!holder->steps[length - 1] || holder->steps[length - 1]->name))
			certain = MIN(certain, shared);
	}
	return certain;
}

/* Arms of unions without a name of their own are listed as alternatives. */
static const char *spell_arms(struct type_table *table, const struct path *prefix,
			      const struct placement *placement, unsigned *lengths)
{
	struct path_spelling spelling = { 0 };
	unsigned count = placement->count;

	for (unsigned i = 0; i < count; i++)
		lengths[i] = certain_steps(prefix, placement, i);
	if (arms_agree(placement, lengths))
		count = 1;
	for (unsigned i = 0; i < count; i++) {
		const struct path *path = &placement->places[i].path;

		if (i && dwi_shared_steps(path, &placement->places[i - 1].path) >= lengths[i])
			continue;
		if (i)
			dwi_text_append(&spelling.text, "|");
		append_path(&spelling, prefix, path, lengths[i]);
	}
	return finish(table, &spelling);
}

/* The walk over the scalars in a range of bytes. */
struct coverage {
	struct type_table *table;
	const struct path *prefix;
	const struct path *chosen; /* leads through the arm to take in a union */
	uint64_t low, high;
	uint64_t mask;
	unsigned budget;
	struct path path;

	const char *names[MAX_COVERED_MEMBERS + 1];
	unsigned count;
	const struct field *first_field;
	uint64_t first_offset;
};

static bool touches(const struct coverage *coverage, uint64_t low_bit, uint64_t bit_count)
{
	uint64_t low = MAX(low_bit, coverage->low * 8) - coverage->low * 8;
	uint64_t high = MIN(low_bit + bit_count, coverage->high * 8);

	if (high <= low + coverage->low * 8)
		return false;
	high -= coverage->low * 8;
	if (coverage->high - coverage->low > sizeof(coverage->mask))
		return true;
	return (coverage->mask >> low << (64 - (high - low))) != 0;
}

static void add_covered(struct coverage *coverage, uint64_t start)
{
	const struct path *path = &coverage->path;
	const char *name = spell(coverage->table, coverage->prefix, path, path->length);

	for (unsigned i = 0; i < coverage->count; i++)
		if (coverage->names[i] == name)
			return;
	if (!name || coverage->count == MAX_COVERED_MEMBERS)
		return;
	if (coverage->count == 0) {
		coverage->first_field = path->length ? path->steps[path->length - 1] : NULL;
		coverage->first_offset = start;
	}
	coverage->names[coverage->count++] = name;
}

static void cover(struct coverage *coverage, const struct shape *shape, uint64_t start);

static void cover_step(struct coverage *coverage, const struct field *step,
		       const struct shape *shape, uint64_t start)
{
	if (coverage->path.length == MAX_PATH_STEPS)
		return;
	coverage->path.steps[coverage->path.length++] = step;
	if (!step || !step->bit_size)
		cover(coverage, shape, start);
	else if (touches(coverage, start * 8 + step->bit_offset, step->bit_size))
		add_covered(coverage, start);
	coverage->path.length--;
}

static void cover_array(struct coverage *coverage, const struct shape *array, uint64_t start)
{
	uint64_t size = array->target->size,
		 end = array->open_end ? coverage->high : start + array->size;

	if (size && start < coverage->low)
		start += (coverage->low - start) / size * size;
	for (; size && start < MIN(end, coverage->high) && coverage->budget; start += size) {
		cover_step(coverage, NULL, array->target, start);
		/* Every element of scalars has the same name. */
		if (!dwi_shape_is_aggregate(dwi_shape_without_arrays(array->target)) &&
		    coverage->mask == UINT64_MAX)
			break;
	}
}

static void cover_union(struct coverage *coverage, const struct shape *shape, uint64_t start)
{
	unsigned depth = coverage->path.length;
	const struct field *arm =
		depth < coverage->chosen->length ? coverage->chosen->steps[depth] : NULL;
	const struct field *outer = depth ? coverage->path.steps[depth - 1] : NULL;
	bool is_chosen = false;

	for (uint32_t i = 0; i < shape->field_count; i++)
		is_chosen |= arm == &shape->fields[i];
	if (!is_chosen && (!outer || !outer->name) && shape->field_count)
		arm = &shape->fields[0];
	else if (!is_chosen)
		arm = NULL;
	if (arm)
		cover_step(coverage, arm, arm->shape, start + arm->offset);
	else if (touches(coverage, start * 8, shape->size * 8))
		add_covered(coverage, start);
}

static void cover_fields(struct coverage *coverage, const struct shape *shape, uint64_t start)
{
	uint64_t low = MAX(coverage->low, start) - start;
	uint32_t first, end = dwi_fields_between(shape, low, coverage->high - start, &first);

	if (shape->open_end)
		first = MIN(first, shape->field_count - 1);
	for (uint32_t i = first; i < end; i++) {
		const struct field *field = &shape->fields[i];
		bool runs_on = field->shape->open_end && i + 1 == shape->field_count;

		if (runs_on || (field->size && field->offset + field->size > low))
			cover_step(coverage, field, field->shape, start + field->offset);
	}
}

static void cover(struct coverage *coverage, const struct shape *shape, uint64_t start)
{
	if (coverage->budget == 0 || start >= coverage->high)
		return;
	coverage->budget--;
	if (shape->kind == DWT_TYPE_ARRAY)
		cover_array(coverage, shape, start);
	else if (shape->is_declaration ||
		 (!dwi_shape_is_aggregate(shape) && touches(coverage, start * 8, shape->size * 8)))
		add_covered(coverage, start);
	else if (shape->kind == DWT_TYPE_UNION)
		cover_union(coverage, shape, start);
	else if (shape->kind == DWT_TYPE_STRUCT)
		cover_fields(coverage, shape, start);
}

static void name_coverage(struct coverage *coverage, struct naming *naming)
{
	struct type_table *table = coverage->table;
	const struct field *field = coverage->first_field;
	size_t list_size = (coverage->count + 1) * sizeof(*coverage->names);

	naming->member = coverage->names[0];
	if (coverage->count > 1) {
		coverage->names[coverage->count] = NULL;
		naming->members = dwi_pool_intern(&table->env->strings, coverage->names, list_size,
						  list_size);
		table->out_of_memory |= !naming->members;
	} else if (field && field->bit_size) {
		naming->offset += coverage->first_offset - coverage->low;
		naming->bit_offset = field->bit_offset;
		naming->bit_size = field->bit_size;
	} else if (coverage->first_offset > coverage->low) {
		naming->offset += coverage->first_offset - coverage->low;
	}
}

void dwi_name_placement(const struct place *prefix, struct shape *shape,
			const struct placement *placement, uint32_t size, uint64_t mask,
			struct naming *naming)
{
	struct type_table *table = table_of(shape);
	const struct place *place = &placement->places[0];
	const struct field *last =
		place->path.length ? place->path.steps[place->path.length - 1] : NULL;
	unsigned lengths[MAX_ARMS] = { 0 };
	struct coverage coverage;

	*naming = (struct naming){ .offset = prefix->offset + place->offset };
	for (unsigned i = 0; i < placement->count; i++)
		lengths[i] = placement->places[i].path.length;
	if (!arms_agree(placement, lengths)) {
		naming->member = spell_arms(table, &prefix->path, placement, lengths);
		return;
	}
	if ((last && last->bit_size) || place->leaf_offset + size > place->leaf->size ||
	    placement->fit == FIT_LOOSE) {
		coverage = (struct coverage){ .table = table,
					      .prefix = &prefix->path,
					      .chosen = &place->path,
					      .low = place->offset,
					      .high = place->offset + MAX(size, 1),
					      .mask = mask,
					      .budget = COVER_BUDGET };
		cover(&coverage, shape, 0);
		if (coverage.count) {
			name_coverage(&coverage, naming);
			return;
		}
	}
	naming->member = spell(table, &prefix->path, &place->path, place->path.length);
}
