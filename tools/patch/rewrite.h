/*
 * dwtype-patch reorders members in the user's sources, for `dwtype advise --format=patch`. It is a
 * program of its own so that no other command waits for libclang to load.
 */
#ifndef DWT_TOOLS_REWRITE_H
#define DWT_TOOLS_REWRITE_H

#include <clang-c/Index.h>
#include <string.h>

#include "cli.h"

#define NOWHERE SIZE_MAX

struct moved_member {
	char *name; /* empty for an anonymous one */
	uint64_t bit_offset;
	size_t rank;	 /* in the new order */
	CXCursor cursor; /* in the current unit */
};

/* Literal text, or else a range of the file with the edits inside it applied. */
struct edit_piece {
	char *text;
	size_t start, end;
};

struct source_edit {
	char *path;
	size_t start, end;
	struct edit_piece *pieces;
	size_t piece_count;
};

struct patch_target {
	char *name;
	uint64_t size;
	struct moved_member *members; /* in the old order */
	size_t member_count;
	char *path; /* of the definition, once it is found */
	size_t offset;
	char *mismatch; /* where a struct of this name has another layout */
	bool is_withheld;
	struct source_edit *edits;
	size_t edit_count;
	/* In the current unit. */
	bool is_visible, is_cxx, has_base;
	CXCursor cursor;
};

struct patch_job {
	char *folder;	   /* the current one */
	uint64_t built_at; /* nanoseconds; 0 if unknown */
	char **sources;
	size_t source_count;
	struct patch_target *targets;
	size_t target_count;
};

struct source_token {
	char *text;
	size_t start, end;
	bool is_comment;
};

struct token_list {
	struct source_token *items;
	size_t count;
	const char *text; /* of the whole file */
	CXFile file;
};

struct cursor_list {
	CXCursor *items;
	size_t count;
};

/* cursors.c. Offsets are those in the file: of a macro's use, not of its definition. */
char *take_string(CXString string);
bool is_listed(const char *word, const char *words);
bool is_named(CXCursor cursor, const char *words);
size_t offset_of(CXSourceLocation location);
size_t start_of(CXCursor cursor);
size_t end_of(CXCursor cursor);
CXFile file_of(CXSourceLocation location);
char *path_of(CXFile file);
char *place_of(CXSourceLocation location);
struct cursor_list children_of(CXCursor cursor);
struct cursor_list fields_of(CXType type);
CXCursor last_child(CXCursor cursor);
CXType type_of(CXCursor cursor);
bool is_array(CXType type);
bool is_same_record(CXType one, CXType other);
bool is_target(const struct patch_target *target, CXType type);
bool holds_target(const struct patch_target *target, CXType type);
size_t member_index(const struct patch_target *target, CXCursor field);
/* Whether test holds for the cursor or for any below it. */
bool has_any(CXCursor cursor, bool (*test)(CXCursor, const void *), const void *data);

/* tokens.c */
struct token_list read_tokens(CXTranslationUnit unit, CXFile file, size_t start, size_t end);
struct token_list tokens_of(CXCursor cursor);
void free_tokens(struct token_list *tokens);
bool is_token(const struct token_list *tokens, size_t index, const char *words);
size_t token_at(const struct token_list *tokens, size_t offset);
size_t skip_comments(const struct token_list *tokens, size_t index);
/* The first of the words from index on, outside brackets; else an unmatched closing bracket. */
size_t find_token(const struct token_list *tokens, size_t index, const char *words);
bool has_directive(const struct token_list *tokens);

/* edits.c */
void withhold_at(struct patch_target *target, CXSourceLocation location, const char *reason);
void withhold(struct patch_target *target, CXCursor cursor, const char *reason);
void add_text(struct source_edit *edit, char *text);
void add_range(struct source_edit *edit, size_t start, size_t end);
void keep_edit(struct patch_target *target, CXFile file, struct source_edit edit);
void free_edit(struct source_edit *edit);
bool put_diff(struct patch_job *job);

/* members.c, lists.c, hazards.c and units.c */
void reorder_members(struct patch_target *target);
void rewrite_initialiser(struct patch_target *target, CXCursor cursor);
void rewrite_constructor(struct patch_target *target, CXCursor constructor);
bool has_effect(CXCursor cursor, const void *unused);
bool uses_object(CXCursor cursor, const void *target);
void check_definition(struct patch_target *target);
void check_use(struct patch_target *target, CXCursor cursor);
void check_skipped_code(struct patch_target *target, CXTranslationUnit unit);
void examine_units(struct patch_job *job);

#endif
