#include "process/context.h"

#include <stdlib.h>

enum dwt_status dwt_context_create(const struct dwt_options *options, struct dwt_context **context)
{
	struct dwt_context *created = calloc(1, sizeof(*created));
	struct file_opener opener = dwi_file_opener(created);
	enum dwt_status status;

	*context = NULL;
	if (!created)
		return DWT_NO_MEMORY;
	status = dwi_environment_init(&created->env, options);
	if (status == DWT_OK)
		status = dwi_resolver_create(&created->env, &opener, &created->resolver);
	created->jit = (struct jit){ .env = &created->env, .resolver = created->resolver };
	if (status == DWT_OK)
		*context = created;
	else
		dwt_context_destroy(created);
	return status;
}

void dwt_context_destroy(struct dwt_context *context)
{
	if (!context)
		return;
	dwi_holdings_free(&context->holdings);
	dwi_kernel_names_free(&context->kernel.names);
	dwi_jit_free(&context->jit);
	dwi_heap_free(&context->heap);
	dwi_spaces_free(&context->spaces);
	dwi_files_free(&context->files);
	dwi_resolver_destroy(context->resolver);
	dwi_environment_free(&context->env);
	free(context);
}

const char *dwt_context_error(const struct dwt_context *context)
{
	return context->env.error;
}
