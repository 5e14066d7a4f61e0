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
	uint64_t bit_offset, new_bit_offset;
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
	bool is_cxx; /* of the unit that it was made for */
};

struct patch_target {
	char *name;
	uint64_t size, new_size;
	uint64_t group;		      /* the saving needs all targets of one group */
	struct moved_member *members; /* in the old order */
	size_t member_count;
	char *path; /* of the definition, once it is found */
	size_t offset;
	char *mismatch; /* where a struct of this name has another layout */
	bool is_withheld;
	struct source_edit *edits;
	size_t edit_count, checked_edits;
	/* In the current unit. */
	bool is_visible, is_cxx, has_base, has_constructor, has_directive;
	char *aliases; /* its own name and its typedefs, as a list of words */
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
CXType without_arrays(CXType type);
bool is_same_record(CXType one, CXType other);
bool is_target(const struct patch_target *target, CXType type);
bool holds_target(const struct patch_target *target, CXType type);
/* Whether the expression is an integer constant, and which. */
bool is_constant(CXCursor cursor, long long *value);
size_t member_index(const struct patch_target *target, CXCursor field);
const struct moved_member *member_of_rank(const struct patch_target *target, size_t rank);
/* Whether the members from first to last stay next to each other, in their order. */
bool stay_together(const struct patch_target *target, size_t first, size_t last);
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
/* Makes one token of each directive, with a text such as "#ifdef". */
void join_directives(struct token_list *tokens);
size_t line_start(const char *text, size_t offset);
/* Whether only blanks are before the offset in its line; after it. */
bool starts_line(const char *text, size_t offset);
bool ends_line(const char *text, size_t offset);
/* Whether the token is a comment on the line of the token before it. */
bool is_side_comment(const struct token_list *tokens, size_t index);

/* edits.c */
void withhold_at(struct patch_target *target, CXSourceLocation location, const char *reason);
void withhold(struct patch_target *target, CXCursor cursor, const char *reason);
void add_text(struct source_edit *edit, char *text);
void add_range(struct source_edit *edit, size_t start, size_t end);
/* As the line at the offset ends: with CR LF, or with LF. */
void add_line_break(struct source_edit *edit, const char *text, size_t offset);
void add_indent(struct source_edit *edit, const char *text, size_t offset);
void keep_edit(struct patch_target *target, CXFile file, struct source_edit edit);
void free_edit(struct source_edit *edit);
/* The files as the target's edits leave them. The caller frees the list and each Contents. */
struct CXUnsavedFile *edited_files(struct patch_target *target, size_t *count);
bool put_diff(struct patch_job *job);

/* members.c */
void reorder_members(struct patch_target *target);

/* lists.c */
void rewrite_initialiser(struct patch_target *target, CXCursor cursor);
void rewrite_constructor(struct patch_target *target, CXCursor constructor);

/* hazards.c */
bool has_effect(CXCursor cursor, const void *unused);
bool names_member(CXCursor cursor, const void *target);
bool uses_object(CXCursor cursor, const void *target);
void check_definition(struct patch_target *target);
void check_use(struct patch_target *target, CXCursor cursor);
void check_skipped_code(struct patch_target *target, CXTranslationUnit unit);

/* pointers.c */
CXType pointee_of(CXCursor cursor);
void check_pointers(struct patch_target *target, CXCursor cursor);

/* units.c. The words are the compiler's arguments, with the source among them. */
void examine_source(struct patch_job *job, const char *path, const char *const *words, size_t count,
		    bool is_cxx);
void give_up(struct patch_job *job, const char *path);

/* commands.c */
void examine_sources(struct patch_job *job);

#endif
