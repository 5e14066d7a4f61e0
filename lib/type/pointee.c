/* What a pointer within an object points to. */
#include "lang/roles.h"
#include "type/locate.h"

static struct shape *true_element(struct shape *holder)
{
	return holder->language && holder->language->has_classes &&
			       dwi_role_of(holder->name) == ROLE_RAW_POINTER
		       ? reader_of(holder)->read_first_template_type(holder)
		       : NULL;
}

static struct shape *innermost_element(const struct path *path, struct shape *found)
{
	for (unsigned i = 0; i < path->length; i++) {
		struct shape *element = path->steps[i] ? true_element(path->steps[i]->shape) : NULL;

		found = element ? element : found;
	}
	return found;
}

struct shape *dwi_pointee_of_place(struct shape *object, const struct path *prefix,
				   const struct place *place)
{
	struct shape *pointee = dwi_shape_pointee(place->leaf), *element;

	if (!pointee || pointee->size != 1)
		return pointee;
	element = innermost_element(&place->path, innermost_element(prefix, true_element(object)));
	return element && element->size ? element : pointee;
}

struct shape *dwi_pointee_at(struct shape *object, uint64_t offset)
{
	struct probe probe = { .offset = (int64_t)offset, .size = sizeof(uint64_t) };
	struct placement placement;

	if (!object || !dwi_shape_is_aggregate(object))
		return offset == 0 ? dwi_shape_pointee(object) : NULL;
	dwi_shape_locate(object, &probe, &placement);
	dwi_drop_discriminant(&placement);
	if (placement.count != 1 || placement.fit != FIT_EXACT)
		return NULL;
	return dwi_pointee_of_place(object, &(struct path){ 0 }, &placement.places[0]);
}
