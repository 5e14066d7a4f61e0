/* dwtype resolve: like addr2line, for data. */
#include "addresses.h"
#include "listing.h"
#include "live.h"
#include "text.h"

enum {
	OPTION_EXPLAIN = 256
};

struct resolve_request {
	struct listing listing;
	int32_t pid; /* 0 for a file */
	bool explains;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct resolve_request *request = state->input;
	struct listing *listing = &request->listing;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = listing;
		return 0;
	case 'p':
		request->pid = parse_number(state, "--pid", argument, 1, INT32_MAX);
		return 0;
	case OPTION_EXPLAIN:
		request->explains = true;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (request->explains && (request->pid || listing->printer.format != ROWS_TEXT))
			argp_error(
				state,
				"--explain is for people: use it on a file, with the text format");
		if (listing->argument_count == 0 && !request->pid)
			argp_error(state, "name the ELF file that the addresses are in");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "pid", 'p', "PID", 0, "Take run-time addresses of this live process, JIT code included",
	  0 },
	{ "explain", OPTION_EXPLAIN, NULL, 0,
	  "Show each type that was considered, where it came from, and why it won or lost", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = (const struct argp_child[]){ { .argp = &listing_argp }, { 0 } },
	.args_doc = "ELF [ADDRESS...]\n--pid=PID [ADDRESS...]",
	.doc = "Tell what the instructions at these link-time addresses access: one row for each "
	       "memory operand, or one with the reason why there is none."
	       "\vAn address is hexadecimal, or FUNCTION+0xOFFSET. Without any, they are read from "
	       "standard input, and each line is answered before the next is awaited.\n\n"
	       "Examples:\n"
	       "  dwtype resolve ./server 0x5768 lookup+0x1c\n"
	       "  dwtype resolve --pid=4242 0x7f3a5c001234\n"
	       "  dwtype resolve --format=jsonl vmlinux <addresses.txt",
};

static enum dwt_status put_explanation(void *data, const char *line)
{
	(void)data;
	fputs("    ", stdout);
	put_text(stdout, line);
	putchar('\n');
	return DWT_OK;
}

static enum dwt_status explain_rows(const struct listing *listing, uint64_t link_pc,
				    const struct dwt_access *accesses, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		enum dwt_status status;

		put_rows(&listing->printer, link_pc, &accesses[i], 1);
		status = dwt_module_explain(listing->module, link_pc, i, put_explanation, NULL);
		if (status == DWT_NOT_FOUND && accesses[i].direction)
			printf("    no candidate: %s\n",
			       dwt_reason_description(accesses[i].reason));
		else if (status != DWT_OK && status != DWT_NOT_FOUND)
			return status;
	}
	return DWT_OK;
}

static enum dwt_status resolve_address(void *data, const uint64_t *link_pc)
{
	const struct resolve_request *request = data;
	const struct listing *listing = &request->listing;
	struct dwt_access accesses[DWT_MAX_ACCESSES] = { { .struct_size = sizeof(*accesses) } };
	enum dwt_status status;
	size_t count;

	if (!link_pc) {
		put_bad_address_row(&listing->printer);
		return DWT_OK;
	}
	status = dwt_module_resolve(listing->module, *link_pc, accesses, DWT_MAX_ACCESSES, &count);
	if (status == DWT_OK && request->explains)
		return explain_rows(listing, *link_pc, accesses, count);
	if (status == DWT_OK)
		put_rows(&listing->printer, *link_pc, accesses, count);
	return status;
}

static int resolve_in_file(struct resolve_request *request)
{
	struct listing *listing = &request->listing;
	const struct address_reader reader = { listing->context, listing->module, resolve_address,
					       request };
	bool usable = has_debug_info(listing);
	int status;

	begin_rows(&listing->printer);
	status = read_addresses(&reader, listing->arguments + 1, listing->argument_count - 1);
	return usable ? status : EXIT_FAILURE;
}

int resolve_main(int argc, char **argv)
{
	struct resolve_request request = { 0 };
	struct listing *listing = &request.listing;
	int status;

	parse_options(&argp, argc, argv, 0, &request);
	if (request.pid)
		status = resolve_in_process(listing, request.pid);
	else
		status = open_listing(listing) ? resolve_in_file(&request) : EXIT_FAILURE;
	dwt_context_destroy(listing->context);
	return status;
}
