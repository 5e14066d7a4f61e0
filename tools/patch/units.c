/* Parses a translation unit, walks it for every target, and parses it again as it is edited. */
#include "rewrite.h"

struct source_walk {
	struct patch_job *job;
	bool is_cxx, is_in_template;
};

struct parse_request {
	CXIndex index;
	const char *const *words;
	size_t count;
};

struct unit_error {
	char *text; /* NULL if there is none */
	CXSourceLocation location;
};

static const char *without_keyword(const char *name)
{
	if (strncmp(name, "struct ", strlen("struct ")) == 0 ||
	    strncmp(name, "class ", strlen("class ")) == 0)
		return strchr(name, ' ') + 1;
	return name;
}

static bool has_layout(const struct patch_target *target, CXType type,
		       const struct cursor_list *fields)
{
	bool is_same = fields->count == target->member_count &&
		       (uint64_t)clang_Type_getSizeOf(type) == target->size;

	for (size_t i = 0; i < fields->count && is_same; i++) {
		const struct moved_member *member = &target->members[i];

		is_same = (!*member->name || is_named(fields->items[i], member->name)) &&
			  (uint64_t)clang_Cursor_getOffsetOfField(fields->items[i]) ==
				  member->bit_offset;
	}
	return is_same;
}

static bool is_mismatch(const struct patch_target *target, CXSourceLocation location)
{
	char *place = place_of(location);
	bool found = target->mismatch && strcmp(place, target->mismatch) == 0;

	free(place);
	return found;
}

/* The debug information leaves these out. */
static bool is_padding(CXCursor field)
{
	char *name = take_string(clang_getCursorSpelling(field));
	bool found = clang_Cursor_isBitField(field) && !*name;

	free(name);
	return found;
}

static void adopt_definition(struct patch_target *target, CXCursor cursor, bool is_cxx)
{
	CXSourceLocation location = clang_getCursorLocation(cursor);
	struct cursor_list fields = fields_of(type_of(cursor));
	char *path = path_of(file_of(location));
	bool is_known = target->path && strcmp(path, target->path) == 0 &&
			target->offset == offset_of(location);

	if (!has_layout(target, type_of(cursor), &fields)) {
		if (is_known)
			withhold(target, cursor, "its layout differs from unit to unit");
		for (size_t i = 0; i < fields.count && !target->path; i++)
			if (is_padding(fields.items[i]))
				withhold(target, fields.items[i],
					 "it has a bit-field without a name");
		free(target->mismatch);
		target->mismatch = place_of(location);
	} else if (is_mismatch(target, location)) {
		withhold(target, cursor, "its layout differs from unit to unit");
	} else if (target->path && !is_known) {
		withhold(target, cursor, "it is defined in more than one place");
	} else {
		free(target->path);
		target->path = checked(strdup(path));
		target->offset = offset_of(location);
		target->cursor = cursor;
		target->is_visible = true;
		target->is_cxx = is_cxx;
		for (size_t i = 0; i < fields.count; i++)
			target->members[i].cursor = fields.items[i];
	}
	free(path);
	free(fields.items);
}

static void add_alias(struct patch_target *target, CXCursor cursor)
{
	char *name = take_string(clang_getCursorSpelling(cursor)), *known = target->aliases;

	if (!known || !is_listed(name, known)) {
		target->aliases = format_string("%s %s", known ? known : "", name);
		free(known);
	}
	free(name);
}

static enum CXChildVisitResult find_definitions(CXCursor cursor, CXCursor parent, void *data)
{
	const struct source_walk *walk = data;
	CXCursor definition;
	char *name;

	(void)parent;
	if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
		return CXChildVisit_Continue;
	if (cursor.kind != CXCursor_StructDecl && cursor.kind != CXCursor_ClassDecl &&
	    cursor.kind != CXCursor_TypedefDecl && cursor.kind != CXCursor_TypeAliasDecl)
		return CXChildVisit_Recurse;
	definition = clang_getCursorDefinition(clang_getTypeDeclaration(type_of(cursor)));
	if (definition.kind != CXCursor_StructDecl && definition.kind != CXCursor_ClassDecl)
		return CXChildVisit_Recurse;
	name = take_string(clang_getTypeSpelling(clang_getCursorType(cursor)));
	for (size_t i = 0; i < walk->job->target_count; i++) {
		struct patch_target *target = &walk->job->targets[i];

		if (strcmp(without_keyword(name), without_keyword(target->name)) == 0)
			adopt_definition(target, definition, walk->is_cxx);
		if (target->is_visible && is_target(target, type_of(cursor)))
			add_alias(target, cursor);
	}
	free(name);
	return CXChildVisit_Recurse;
}

static void examine_cursor(const struct source_walk *walk, struct patch_target *target,
			   CXCursor cursor)
{
	check_use(target, cursor);
	if (cursor.kind == CXCursor_InitListExpr) {
		if (holds_target(target, type_of(cursor)))
			rewrite_initialiser(target, cursor);
		else if (walk->is_in_template && !target->has_constructor &&
			 type_of(cursor).kind == CXType_Void &&
			 !clang_Cursor_isNull(last_child(cursor)))
			withhold(target, cursor, "a template may fill it by position");
	} else if ((cursor.kind == CXCursor_Constructor ||
		    cursor.kind == CXCursor_FunctionTemplate) &&
		   is_target(target, type_of(clang_getCursorSemanticParent(cursor)))) {
		rewrite_constructor(target, cursor);
	}
}

static enum CXChildVisitResult find_uses(CXCursor cursor, CXCursor parent, void *data)
{
	struct source_walk walk = *(struct source_walk *)data;

	if (parent.kind == CXCursor_TranslationUnit &&
	    clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
		return CXChildVisit_Continue;
	for (size_t i = 0; i < walk.job->target_count; i++)
		if (walk.job->targets[i].is_visible && !walk.job->targets[i].is_withheld)
			examine_cursor(&walk, &walk.job->targets[i], cursor);
	if (cursor.kind != CXCursor_FunctionTemplate && cursor.kind != CXCursor_ClassTemplate &&
	    cursor.kind != CXCursor_ClassTemplatePartialSpecialization &&
	    cursor.kind != CXCursor_LambdaExpr)
		return CXChildVisit_Recurse;
	walk.is_in_template = true;
	clang_visitChildren(cursor, find_uses, &walk);
	return CXChildVisit_Continue;
}

/* A plain error without a file is about an option that only gcc knows. */
static struct unit_error first_error(CXTranslationUnit unit, enum CXDiagnosticSeverity least)
{
	struct unit_error error = { 0 };

	for (unsigned i = 0; i < clang_getNumDiagnostics(unit) && !error.text; i++) {
		CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
		enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);

		error.location = clang_getDiagnosticLocation(diagnostic);
		if (severity >= least &&
		    (severity == CXDiagnostic_Fatal || file_of(error.location)))
			error.text = take_string(clang_getDiagnosticSpelling(diagnostic));
		clang_disposeDiagnostic(diagnostic);
	}
	return error;
}

/* After a fatal error, such as a missing header, nothing says which types the unit uses. */
static void check_errors(struct patch_target *target, CXTranslationUnit unit)
{
	struct unit_error error =
		first_error(unit, target->is_visible ? CXDiagnostic_Error : CXDiagnostic_Fatal);
	char *reason =
		error.text ? format_string("clang cannot compile this: %s", error.text) : NULL;

	if (reason)
		withhold_at(target, error.location, reason);
	free(reason);
	free(error.text);
}

static void examine_unit(struct patch_job *job, CXTranslationUnit unit, bool is_cxx)
{
	struct source_walk walk = { .job = job, .is_cxx = is_cxx };
	CXCursor root = clang_getTranslationUnitCursor(unit);

	for (size_t i = 0; i < job->target_count; i++)
		job->targets[i].is_visible = false;
	clang_visitChildren(root, find_definitions, &walk);
	for (size_t i = 0; i < job->target_count; i++) {
		check_errors(&job->targets[i], unit);
		if (!job->targets[i].is_visible || job->targets[i].is_withheld)
			continue;
		check_definition(&job->targets[i]);
		check_skipped_code(&job->targets[i], unit);
		reorder_members(&job->targets[i]);
	}
	clang_visitChildren(root, find_uses, &walk);
}

void give_up(struct patch_job *job, const char *path)
{
	print_error("no patch: %s: clang cannot read it", path);
	for (size_t i = 0; i < job->target_count; i++)
		job->targets[i].is_withheld = true;
}

/* NULL if it fails. */
static CXTranslationUnit parse(const struct parse_request *request, struct CXUnsavedFile *files,
			       size_t file_count)
{
	return clang_parseTranslationUnit(request->index, NULL, request->words, request->count,
					  files, file_count,
					  CXTranslationUnit_DetailedPreprocessingRecord);
}

/* Whether the unit defines the target with the layout that was advised. */
static bool has_new_layout(const struct patch_target *target, CXTranslationUnit unit)
{
	struct patch_target edited = { .name = target->name,
				       .size = target->new_size,
				       .is_withheld = true };
	struct patch_job job = { .targets = &edited, .target_count = 1 };

	for (size_t i = 0; i < target->member_count; i++) {
		struct moved_member member = *member_of_rank(target, i);

		member.bit_offset = member.new_bit_offset;
		APPEND(edited.members, edited.member_count, member);
	}
	clang_visitChildren(clang_getTranslationUnitCursor(unit), find_definitions,
			    &(struct source_walk){ .job = &job });
	free(edited.members);
	free(edited.aliases);
	free(edited.mismatch);
	free(edited.path);
	return edited.is_visible;
}

/* The compiler has the last word on what the edits did. */
static void check_edits(struct patch_target *target, const struct parse_request *request)
{
	size_t count;
	struct CXUnsavedFile *files = edited_files(target, &count);
	CXTranslationUnit unit = parse(request, files, count);
	struct unit_error error =
		unit ? first_error(unit, CXDiagnostic_Error)
		     : (struct unit_error){ .text = format_string("clang fails") };

	if (error.text) {
		char *reason =
			format_string("it would not compile in the new order: %s", error.text);

		withhold(target, target->cursor, reason);
		free(reason);
	} else if (!has_new_layout(target, unit)) {
		withhold(target, target->cursor,
			 "the order alone does not give the advised offsets");
	}
	free(error.text);
	clang_disposeTranslationUnit(unit);
	while (count)
		free((char *)files[--count].Contents);
	free(files);
}

void examine_source(struct patch_job *job, const char *path, const char *const *words, size_t count,
		    bool is_cxx)
{
	struct parse_request request = { NULL, words, count };
	CXTranslationUnit unit;
	bool is_needed = false;

	for (size_t i = 0; i < job->target_count; i++)
		is_needed |= !job->targets[i].is_withheld;
	if (!is_needed)
		return;
	request.index = clang_createIndex(false, false);
	unit = parse(&request, NULL, 0);
	if (unit)
		examine_unit(job, unit, is_cxx);
	else
		give_up(job, path);
	for (struct patch_target *target = job->targets; target < job->targets + job->target_count;
	     target++) {
		if (!target->is_withheld && target->checked_edits < target->edit_count)
			check_edits(target, &request);
		target->checked_edits = target->edit_count;
	}
	clang_disposeTranslationUnit(unit);
	clang_disposeIndex(request.index);
}
