/* The handle behind the public API. */
#ifndef DWT_PROCESS_CONTEXT_H
#define DWT_PROCESS_CONTEXT_H

#include <dwtype/context.h>
#include <dwtype/process.h>
#include <dwtype/sample.h>

#include "base/environment.h"
#include "format/kallsyms.h"
#include "jit/jit.h"
#include "process/files.h"
#include "process/heap.h"
#include "process/holdings.h"
#include "process/space.h"
#include "resolve/module.h"

struct kernel_names {
	struct kallsyms list;
	uint64_t slide;		/* run-time less listed addresses; not 0 after another boot */
	struct map module_code; /* a listed function of each module, by the hash of its name */
	bool is_read;
};

/* Where the kernel's image runs. */
struct mapped_kernel {
	struct mapped_region image; /* its file is NULL until a kernel is described */
	const char *symbol;	    /* NULL if it runs where it was linked */
	uint64_t symbol_address;
	struct kernel_names names;
};

struct dwt_context {
	struct environment env;
	struct resolver *resolver;
	struct files files;
	struct spaces spaces;
	struct mapped_kernel kernel;
	struct jit jit;
	struct holdings holdings;
	struct heap heap;

	/* forget.c */
	uint64_t last_forgetting; /* a tick of the resolver */
	size_t usual_results;	  /* their bytes, one period after they were last freed */
	size_t open_recordings;	  /* of files, which point to them */
};

/* What is known of a mapping beyond a struct dwt_mapping. A zeroed one adds nothing. */
struct provenance {
	const uint64_t *bias;
	const char *copy;    /* where the very file can be read, if not at its path */
	bool is_other_file;  /* than its path and its build ID lead to */
	bool is_unconfirmed; /* it may be */
};

/* As dwt_process_map(), for a mapping of our size. */
enum dwt_status dwi_process_map(struct dwt_context *context, const struct dwt_mapping *mapping,
				const struct provenance *provenance);

/* The same for one that is told as it happens, so that its file can be looked for now. */
enum dwt_status dwi_process_map_told(struct dwt_context *context,
				     const struct dwt_mapping *mapping);

/* The file of such a mapping; NULL for anonymous memory. */
enum dwt_status dwi_find_told_file(struct dwt_context *context, const struct dwt_mapping *mapping,
				   struct mapped_file **file);

/* The file that is known by nothing but that build ID. */
enum dwt_status dwi_find_build(struct dwt_context *context, const void *id, size_t id_size,
			       struct mapped_file **file);

/* Tells the user the file's warning, if it has one. */
void dwi_tell_problem(struct environment *env, struct mapped_file *file);

/* As dwt_resolve_sample(), for a sample that has a build ID. Both structs are of our size. */
enum dwt_status dwi_resolve_offset(struct dwt_context *context, const struct dwt_sample *sample,
				   struct dwt_access *access);

/* The length of a mapping's path without the " (deleted)" that the kernel may add. */
size_t dwi_length_if_undeleted(const char *path);

/* Names the kernel's function at a run-time address, from kallsyms; *name may be NULL. */
enum dwt_status dwi_name_kernel_function(struct dwt_context *context, uint64_t address,
					 const char **name);

/* Takes the text for the kallsyms of the kernel that was just described. */
enum dwt_status dwi_adopt_kernel_names(struct dwt_context *context, const char *text);

/* Places the kernel module that has a variable at a run-time address; else DWT_NOT_FOUND. */
enum dwt_status dwi_place_module_data(struct dwt_context *context, uint64_t time, uint64_t address,
				      struct module_placement *placement);

void dwi_kernel_names_free(struct kernel_names *names);

/*
 * Finds the module whose code the sample's process ran at address. Fails only for lack of memory.
 */
enum dwt_status dwi_place_code(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct module_placement *placement);

/* Opens the file of a region, and finds its bias. Fails only for lack of memory. */
enum dwt_status dwi_place_in_file(struct dwt_context *context, struct mapped_region *region,
				  struct module_placement *placement);

/* As dwi_place_code(), for the module whose globals span the address. It warns of nothing. */
enum dwt_status dwi_place_data(struct dwt_context *context, const struct dwt_sample *sample,
			       uint64_t address, struct module_placement *placement);

/* Whether a run-time address lies in the placed module, whose globals have known addresses. */
bool dwi_placement_spans(const struct module_placement *placement, uint64_t address);

/*
 * Completes an access with what its data address says: the global there, or that the address
 * cannot be right. `code` is where its instruction is.
 */
enum dwt_status dwi_apply_data_address(struct dwt_context *context, const struct dwt_sample *sample,
				       const struct module_placement *code,
				       struct dwt_access *access);

/* Finds where the likely address lies. It is too weak to change the access's type. */
void dwi_apply_likely_address(struct dwt_context *context, const struct dwt_sample *sample,
			      struct dwt_access *access);

/* If the access is through an argument, adds what the calls on the sample's stack say of that. */
enum dwt_status dwi_ask_callers(struct dwt_context *context, const struct dwt_sample *sample,
				const struct module_placement *code, struct dwt_access *access);

/* The walk of a struct jit_descriptor_search, whose data is the context. */
enum dwt_status dwi_walk_jit_descriptors(void *data, const struct dwt_jit_source *source,
					 jit_descriptor_visitor *visit, void *visit_data);

/* On both architectures, the kernel has the upper half of the address space. */
static inline bool dwi_is_kernel_address(uint64_t address)
{
	return address >> 63;
}

#endif
