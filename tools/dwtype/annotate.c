/* dwtype annotate: every access of some functions, or of a whole file. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "comments.h"
#include "listing.h"
#include "text.h"

/* Each function is visited once, so keeping it gains nothing. */
#define DEFAULT_CACHE_LIMIT (16 << 20)

enum {
	ASSEMBLY_WIDTH = 40,
	LONGEST_ASSEMBLY = 256,
};

struct annotator {
	struct listing listing;
	struct comments comments;
	bool shows_progress;
	uint64_t functions;
	/* The source position that was last printed. */
	const char *file;
	uint32_t line;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct listing *listing = state->input;

	(void)argument;
	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = listing;
	if (key == ARGP_KEY_SUCCESS && listing->argument_count == 0)
		argp_error(state, "name the ELF file to annotate");
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &listing_argp }, { 0 } },
	.args_doc = "ELF [FUNCTION...]",
	.doc = "List every memory access of these functions, or of the whole file; as text, beside "
	       "the disassembly."
	       "\vA function goes by its plain, qualified or mangled name.\n\n"
	       "Examples:\n"
	       "  dwtype annotate ./server lookup\n"
	       "  dwtype annotate --format=csv -o accesses.csv ./server",
};

static void put_source_position(struct annotator *annotator, const struct dwt_access *access)
{
	if (!access->file || !access->line)
		return;
	if (access->line == annotator->line && strcmp(access->file, annotator->file) == 0)
		return;
	annotator->file = access->file;
	annotator->line = access->line;
	set_style(STYLE_GOOD);
	fputs("  ", stdout);
	put_text(stdout, base_name(access->file));
	printf(":%" PRIu32, access->line);
	if (access->function) {
		fputs(" in ", stdout);
		put_shortened(access->function, output_width() / 2);
	}
	set_style(STYLE_PLAIN);
	putchar('\n');
	put_comments(&annotator->comments, access->file, access->line);
}

static enum dwt_status put_instruction(struct annotator *annotator, uint64_t link_pc,
				       const struct dwt_access *accesses, size_t count)
{
	char assembly[LONGEST_ASSEMBLY];
	enum dwt_status status = dwt_module_disassemble(annotator->listing.module, link_pc,
							assembly, sizeof(assembly));
	int indent;

	if (status != DWT_OK && status != DWT_NOT_FOUND)
		return status;
	indent = printf("    %6" PRIx64 ":  ", link_pc);
	put_padded(status == DWT_OK ? assembly : "(unknown)", count ? ASSEMBLY_WIDTH : 0);
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			printf("\n%*s", indent + ASSEMBLY_WIDTH, "");
		fputs(" # ", stdout);
		put_access_text(&accesses[i]);
	}
	putchar('\n');
	return DWT_OK;
}

static enum dwt_status annotate_instruction(void *data, uint64_t link_pc)
{
	struct annotator *annotator = data;
	const struct listing *listing = &annotator->listing;
	struct dwt_access accesses[DWT_MAX_ACCESSES];
	enum dwt_status status;
	size_t count;

	accesses[0] = (struct dwt_access){ .struct_size = sizeof(*accesses) };
	status = dwt_module_resolve(listing->module, link_pc, accesses, DWT_MAX_ACCESSES, &count);
	if (status != DWT_OK)
		return status;
	if (accesses[0].reason == DWT_REASON_NO_MEMORY_OPERAND)
		count = 0;
	if (listing->printer.format == ROWS_TEXT) {
		put_source_position(annotator, accesses);
		return put_instruction(annotator, link_pc, accesses, count);
	}
	if (count > 0)
		put_rows(&listing->printer, link_pc, accesses, count);
	return DWT_OK;
}

static enum dwt_status annotate_function(void *data, const char *name, uint64_t link_entry)
{
	struct annotator *annotator = data;
	enum dwt_status status;

	if (annotator->listing.printer.format == ROWS_TEXT) {
		fputs(annotator->functions ? "\n" : "", stdout);
		set_style(STYLE_BOLD);
		put_text(stdout, name ? name : "(unnamed)");
		set_style(STYLE_PLAIN);
		puts(":");
		annotator->line = 0;
	}
	annotator->functions++;
	if (annotator->shows_progress)
		show_progress("%s functions annotated", with_commas(annotator->functions).text);
	status = dwt_module_walk_instructions(annotator->listing.module, link_entry,
					      annotate_instruction, annotator);
	/* A function that cannot be analysed has one row, with the reason. */
	if (status == DWT_NOT_FOUND)
		status = annotate_instruction(annotator, link_entry);
	check_output();
	return status;
}

static int annotate_file(struct annotator *annotator)
{
	const struct listing *listing = &annotator->listing;
	size_t name_count = listing->argument_count - 1;
	int result = EXIT_SUCCESS;

	annotator->shows_progress = !isatty(STDOUT_FILENO);
	begin_rows(&listing->printer);
	if (listing->printer.format == ROWS_TEXT)
		open_comments(&annotator->comments, listing->context, listing->module);
	for (size_t i = 0; i < (name_count ? name_count : 1); i++) {
		const char *name = name_count ? listing->arguments[1 + i] : NULL;
		enum dwt_status status = dwt_module_walk_functions(listing->module, name,
								   annotate_function, annotator);

		if (status == DWT_NOT_FOUND && name)
			result = print_error("%s: no function is named '%s'; if it was inlined "
					     "everywhere, name a caller",
					     listing->arguments[0], name);
		else if (status != DWT_OK && status != DWT_NOT_FOUND)
			return exit_status(listing->context, status);
	}
	if (name_count == 0)
		put_other_comments(&annotator->comments);
	if (result == EXIT_SUCCESS || annotator->functions > 0)
		commit_output();
	return result;
}

int annotate_main(int argc, char **argv)
{
	struct annotator annotator = {
		.listing.context_options.library.cache_limit = DEFAULT_CACHE_LIMIT,
	};
	int status = EXIT_FAILURE;

	parse_options(&argp, argc, argv, 0, &annotator.listing);
	if (open_listing(&annotator.listing) && has_debug_info(&annotator.listing))
		status = annotate_file(&annotator);
	close_comments(&annotator.comments);
	dwt_context_destroy(annotator.listing.context);
	return status;
}
