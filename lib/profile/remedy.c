/* What to do about a finding of the sharing analysis, in the program's language. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "lang/padding.h"
#include "profile/sharing.h"

struct remedy {
	const struct padding_words *words;
	const struct actor_key *a, *b;
	uint32_t line_size;
	bool is_of_lock;
	bool is_in_shared_memory; /* which the heap cannot replace */
	struct text text, subject;
};

/* Says a sentence about the subject, which is then emptied. */
static void say(struct remedy *remedy, const char *sentence)
{
	if (*sentence && remedy->text.chars.count)
		dwi_text_append(&remedy->text, " ");
	for (; *sentence; sentence++) {
		if (*sentence == LINE_SIZE_MARK)
			dwi_text_printf(&remedy->text, "%" PRIu32, remedy->line_size);
		else if (*sentence == SUBJECT_MARK)
			dwi_text_append(&remedy->text, dwi_text_string(&remedy->subject));
		else
			dwi_text_append_bytes(&remedy->text, sentence, 1);
	}
	dwi_text_truncate(&remedy->subject, 0);
}

static const char *name_of_object(const struct actor_key *key)
{
	if (key->variable)
		return key->variable;
	if (!key->member && key->owner)
		return key->owner->name;
	return key->type ? dwt_type_name(key->type) : "the data";
}

/* Names each path as far as the first member that the other lacks. */
static void name_members(struct remedy *remedy)
{
	const char *a = remedy->a->member, *b = remedy->b->member;
	size_t start = 0;

	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		if (a[i] == '.')
			start = i + 1;
	dwi_text_printf(&remedy->subject, "each of %.*s and %.*s", (int)strcspn(a + start, ".["),
			a + start, (int)strcspn(b + start, ".["), b + start);
}

static void name_call(struct remedy *remedy, const struct dwt_allocation *call)
{
	if (call && call->file)
		dwi_text_printf(&remedy->subject, "%s:%" PRIu32, dwi_base_name(call->file),
				call->line);
	else
		dwi_text_append(&remedy->subject, "the call that makes it");
}

static void align_allocation(struct remedy *remedy)
{
	const struct dwt_allocation *call =
		remedy->a->allocation ? remedy->a->allocation : remedy->b->allocation;

	if (remedy->a->variable || remedy->b->variable || remedy->is_in_shared_memory)
		return;
	name_call(remedy, call);
	say(remedy, remedy->words->aligned);
}

static void part_blocks(struct remedy *remedy)
{
	name_call(remedy, remedy->a->allocation);
	if (remedy->b->allocation != remedy->a->allocation) {
		dwi_text_append(&remedy->subject, " and ");
		name_call(remedy, remedy->b->allocation);
	}
	say(remedy, remedy->words->blocks);
}

static void part_elements(struct remedy *remedy)
{
	const struct actor_key *key = remedy->a;
	const char *bracket = key->member ? strchr(key->member, '[') : NULL;

	if (bracket)
		dwi_text_append_bytes(&remedy->subject, key->member, bracket - key->member);
	else if (key->variable || key->owner)
		dwi_text_append(&remedy->subject, key->variable ? key->variable : key->owner->name);
	else
		dwi_text_append(&remedy->subject, "the array");
	say(remedy, remedy->words->elements);
	align_allocation(remedy);
}

static void part(struct remedy *remedy, const struct actor_link *link)
{
	const struct actor_key *a = remedy->a, *b = remedy->b;

	if (2 * link->across_blocks > link->encounters) {
		part_blocks(remedy);
	} else if (link->key.scope == DWT_SCOPE_ELEMENTS) {
		part_elements(remedy);
	} else if (link->key.scope == DWT_SCOPE_OBJECTS && a->variable && b->variable) {
		dwi_text_printf(&remedy->subject, "each of %s and %s", a->variable, b->variable);
		say(remedy, remedy->words->names);
	} else {
		if (a->type == b->type && a->member && b->member)
			name_members(remedy);
		else
			dwi_text_append(&remedy->subject, "each thread's data");
		say(remedy, remedy->words->names);
		align_allocation(remedy);
	}
}

static void write_remedy(struct remedy *remedy, const struct actor_link *link)
{
	if (link->key.kind == DWT_SHARING_UNKNOWN) {
		say(remedy, "Another core had modified the line. Record stores too, to see which.");
	} else if (link->key.kind == DWT_SHARING_TRUE && remedy->is_of_lock) {
		say(remedy,
		    "Padding will not help: take the lock less often, or split what it guards.");
	} else if (link->key.kind == DWT_SHARING_TRUE) {
		say(remedy, "Padding will not help: write less often, or");
		dwi_text_append(&remedy->subject, name_of_object(remedy->a));
		say(remedy, remedy->words->copies);
		dwi_text_append(&remedy->text, ".");
	} else {
		part(remedy, link);
	}
}

const char *dwi_remedy(struct dwt_sharing *sharing, const struct actor_link *link)
{
	const struct actor *first = link->key.actors[0];
	const struct actor *second = link->key.actors[1] ? link->key.actors[1] : first;
	bool swap = second->extent.offset < first->extent.offset;
	struct remedy remedy = {
		.words = dwi_padding_words(first->key.own_file ? first->key.own_file
							       : second->key.own_file),
		.a = &(swap ? second : first)->key,
		.b = &(swap ? first : second)->key,
		.line_size = sharing->options.line_size,
		.is_of_lock = first->is_in_lock || second->is_in_lock,
		.is_in_shared_memory = link->is_in_shared_memory,
	};
	const char *kept = NULL;

	write_remedy(&remedy, link);
	if (!remedy.text.failed && !remedy.subject.failed)
		kept = dwi_arena_copy(&sharing->results, dwi_text_string(&remedy.text),
				      remedy.text.chars.count);
	dwi_text_free(&remedy.text);
	dwi_text_free(&remedy.subject);
	return kept;
}
