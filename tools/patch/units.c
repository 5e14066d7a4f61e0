/* Finds the translation units, parses each, and walks it for every target. */
#include <clang-c/CXCompilationDatabase.h>
#include <fts.h>
#include <unistd.h>

#include "rewrite.h"

#define CXX_SUFFIXES ".cc .cpp .cxx .c++ .C"

struct source_walk {
	struct patch_job *job;
	bool is_cxx, is_in_template;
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
		else if (walk->is_in_template && type_of(cursor).kind == CXType_Void &&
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

/* After a fatal error, such as a missing header, nothing says which types the unit uses. */
static void check_errors(struct patch_job *job, CXTranslationUnit unit)
{
	for (unsigned i = 0; i < clang_getNumDiagnostics(unit); i++) {
		CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
		enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
		CXSourceLocation location = clang_getDiagnosticLocation(diagnostic);
		char *text = take_string(clang_getDiagnosticSpelling(diagnostic));
		char *reason = format_string("clang cannot compile this: %s", text);

		/* An error without a file is about an option that only gcc knows. */
		for (size_t j = 0; j < job->target_count; j++)
			if (severity == CXDiagnostic_Fatal ||
			    (severity == CXDiagnostic_Error && file_of(location) &&
			     job->targets[j].is_visible))
				withhold_at(&job->targets[j], location, reason);
		free(reason);
		free(text);
		clang_disposeDiagnostic(diagnostic);
	}
}

static void examine_unit(struct patch_job *job, CXTranslationUnit unit, bool is_cxx)
{
	struct source_walk walk = { .job = job, .is_cxx = is_cxx };
	CXCursor root = clang_getTranslationUnitCursor(unit);

	for (size_t i = 0; i < job->target_count; i++)
		job->targets[i].is_visible = false;
	clang_visitChildren(root, find_definitions, &walk);
	check_errors(job, unit);
	for (size_t i = 0; i < job->target_count; i++) {
		if (!job->targets[i].is_visible)
			continue;
		check_definition(&job->targets[i]);
		check_skipped_code(&job->targets[i], unit);
		reorder_members(&job->targets[i]);
	}
	clang_visitChildren(root, find_uses, &walk);
}

static bool has_suffix(const char *path, const char *suffixes)
{
	return strrchr(path, '.') && is_listed(strrchr(path, '.'), suffixes);
}

static void give_up(struct patch_job *job, const char *path)
{
	print_error("no patch: %s: clang cannot read it", path);
	for (size_t i = 0; i < job->target_count; i++)
		job->targets[i].is_withheld = true;
}

/* The words are a whole command, from the compiler's name on. */
static void parse_unit(struct patch_job *job, const char *path, const char *const *words,
		       size_t count)
{
	CXIndex index = clang_createIndex(false, false);
	CXTranslationUnit unit = NULL;

	if (clang_parseTranslationUnit2(index, NULL, words + 1, count - 1, NULL, 0,
					CXTranslationUnit_DetailedPreprocessingRecord,
					&unit) == CXError_Success) {
		examine_unit(job, unit, has_suffix(path, CXX_SUFFIXES));
		clang_disposeTranslationUnit(unit);
	} else {
		give_up(job, path);
	}
	clang_disposeIndex(index);
}

/* Only options that bear on the meaning are passed on: others write files, or load code. */
static bool is_wanted(const char *word)
{
	static const char *const starts[] = {
		"-I", "-D",	 "-U",	  "-std=", "-isystem",	 "-iquote",	 "-idirafter",
		"-O", "-march=", "-mavx", "-msse", "--sysroot=", "-fpack-struct"
	};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (strncmp(word, starts[i], strlen(starts[i])) == 0)
			return true;
	return is_listed(word, "-include -imacros -m32 -pthread -ansi -fopenmp -fshort-enums "
			       "-funsigned-char -fms-extensions -ffreestanding -nostdinc");
}

static void parse_command(struct patch_job *job, CXCompileCommand command)
{
	char *folder = take_string(clang_CompileCommand_getDirectory(command));
	char *path = take_string(clang_CompileCommand_getFilename(command)), **words = NULL;
	size_t count = 0;
	bool is_value = false;

	APPEND(words, count, format_string("cc"));
	for (unsigned i = 1; i < clang_CompileCommand_getNumArgs(command); i++) {
		char *word = take_string(clang_CompileCommand_getArg(command, i));
		bool is_kept = is_value || is_wanted(word);

		is_value =
			is_listed(word, "-I -D -U -isystem -iquote -idirafter -include -imacros");
		if (is_kept)
			APPEND(words, count, word);
		else
			free(word);
	}
	APPEND(words, count, format_string("-w"));
	APPEND(words, count, format_string("%s%s", *path == '/' ? "" : "./", path));
	if (chdir(folder) != 0)
		give_up(job, folder);
	else if (has_suffix(path, ".c " CXX_SUFFIXES))
		parse_unit(job, path, (const char *const *)words, count);
	while (count)
		free(words[--count]);
	free(words);
	free(path);
	free(folder);
}

static bool parse_database(struct patch_job *job, const char *folder)
{
	char *path = format_string("%s/compile_commands.json", folder);
	CXCompilationDatabase_Error error;
	CXCompilationDatabase database =
		access(path, R_OK) == 0 ? clang_CompilationDatabase_fromDirectory(folder, &error)
					: NULL;
	CXCompileCommands commands;

	free(path);
	if (!database)
		return false;
	commands = clang_CompilationDatabase_getAllCompileCommands(database);
	for (unsigned i = 0; i < clang_CompileCommands_getSize(commands); i++)
		parse_command(job, clang_CompileCommands_getCommand(commands, i));
	clang_CompileCommands_dispose(commands);
	clang_CompilationDatabase_dispose(database);
	return true;
}

static void parse_source(struct patch_job *job, const char *path)
{
	const char *standard = has_suffix(path, CXX_SUFFIXES) ? "-std=gnu++20" : "-std=gnu17";
	const char *words[] = { "cc", "-w", standard, "-I.", "-Iinclude", "-Isrc", path };

	if (has_suffix(path, ".c " CXX_SUFFIXES))
		parse_unit(job, path, words, COUNT_OF(words));
}

void examine_units(struct patch_job *job)
{
	char *roots[] = { job->folder, NULL };
	FTS *tree;

	if (parse_database(job, ".") || parse_database(job, "build"))
		return;
	print_error("no compile_commands.json in . or build: the build's -D and -I options, and "
		    "most sources elsewhere, are not seen");
	tree = checked(fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_level && entry->fts_name[0] == '.')
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			parse_source(job, entry->fts_path);
	}
	fts_close(tree);
	for (size_t i = 0; i < job->source_count; i++)
		if (strncmp(job->sources[i], job->folder, strlen(job->folder)) != 0)
			parse_source(job, job->sources[i]);
}
