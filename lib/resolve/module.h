/* An image with the analysed functions that are cached for it: from instruction to access. */
#ifndef DWT_RESOLVE_MODULE_H
#define DWT_RESOLVE_MODULE_H

#include <dwtype/module.h>

#include "arch/arch.h"
#include "base/environment.h"
#include "infer/flow.h"

/* The modules of one context, and the types that they share. */
struct resolver;

/* How the resolver has a library opened, so that each file is one module. */
struct file_opener {
	enum dwt_status (*open_path)(void *data, const char *path, struct dwt_module **module);
	/* Opens the `file` of an offer. *module is NULL if that cannot be used. */
	enum dwt_status (*open_file)(void *data, void *file, struct dwt_module **module);
	/*
	 * What the processes that run the module have mapped as the library of that name: NULL if
	 * they disagree, or it cannot be used. DWT_NOT_FOUND if none has such a library.
	 */
	enum dwt_status (*open_companion)(void *data, struct dwt_module *module, const char *needed,
					  struct dwt_module **library);
	/* Says that no file is to lead to the module any more, and whether it is being freed. */
	void (*forget_module)(void *data, struct dwt_module *module, bool is_freed);
	void *data;
};

enum dwt_status dwi_resolver_create(struct environment *env, const struct file_opener *opener,
				    struct resolver **resolver);

/* Frees the resolver with its modules. NULL is ignored. */
void dwi_resolver_destroy(struct resolver *resolver);

/* Makes a module of the image. It owns the image from here on, even if this fails. */
enum dwt_status dwi_resolver_add(struct resolver *resolver, struct image *image,
				 struct dwt_module **module);

/* The module with that path and build ID, which may be NULL; else NULL. */
struct dwt_module *dwi_resolver_find(const struct resolver *resolver, const char *path,
				     const char *build_id);

/* Frees the module and its image. */
void dwi_resolver_drop(struct resolver *resolver, struct dwt_module *module);

/* budget.c */

/*
 * Starts the next question. This may evict any analysed function, and any reopenable module that
 * is not held and has not been touched since the tick before. Nothing else evicts.
 */
void dwi_resolver_tick(struct resolver *resolver);
uint64_t dwi_resolver_time(const struct resolver *resolver);

/* The bytes that count against the budget. */
size_t dwi_resolver_size(const struct resolver *resolver);

void dwi_module_touch(struct dwt_module *module);
bool dwi_module_is_idle_since(const struct dwt_module *module, uint64_t tick);

/* As dwi_resolver_drop(), after telling the opener. */
void dwi_resolver_evict(struct resolver *resolver, struct dwt_module *module);

/* If a module that is evicted now is opened again before that tick, it should have stayed. */
uint64_t dwi_module_missed_until(const struct dwt_module *module);
void dwi_module_note_return(struct dwt_module *module, uint64_t missed_until);

/* Who has a handle to a module. */
struct module_holds {
	size_t opened; /* and not yet dropped */
	bool is_lent;  /* a call has found it for someone, who need not drop it */
};

/* Says that the opener can open the module again, so that it may be evicted. */
void dwi_module_allow_eviction(struct dwt_module *module);

struct module_holds *dwi_module_holds(struct dwt_module *module);
bool dwi_module_is_held(const struct dwt_module *module);

/* Whether its file has been written to. It then answers nothing new, and is soon evicted. */
bool dwi_module_is_overwritten(struct dwt_module *module);

/* The bytes of the interned types; and freeing them, which needs all modules to be gone. */
size_t dwi_resolver_types_size(const struct resolver *resolver);
void dwi_resolver_free_types(struct resolver *resolver);

/* libraries.c */

/* The name under which the kernel is offered, as the library of its modules. */
#define KERNEL_AS_LIBRARY "[kernel]"

/* A file that may be the library of another. Its strings last as long as the offer. */
struct library_offer {
	const char *name, *path;
	struct dwt_module *module; /* if it is open; else: */
	void *file;		   /* for the opener */
};

/* Makes the file known. That may empty the caches, so no site may be in use. */
enum dwt_status dwi_resolver_offer(struct resolver *resolver, const struct library_offer *offer);

/* Takes back the offer of that file. */
void dwi_resolver_withdraw(struct resolver *resolver, const void *file);

/* Whether a file of that name may be the library that is needed. */
bool dwi_library_goes_by(const char *name, const char *needed);

/*
 * Asks what one process has mapped as each library in the module's scope, in the manner of
 * open_companion. If that is not what the module has taken, it chooses again at the next tick.
 */
enum dwt_status dwi_module_check_libraries(struct dwt_module *module,
					   enum dwt_status (*open)(void *data, const char *needed,
								   struct dwt_module **library),
					   void *data);

/* What tells the module, with the libraries in its scope, from any other such set. Never 0. */
enum dwt_status dwi_module_identify_scope(struct dwt_module *module, uint64_t *identity);

/* Has all modules choose their libraries again, and forgets all answers. */
void dwi_resolver_forget_scopes(struct resolver *resolver);

/* As dwi_resolver_offer(), for a module that is asked about on its own. It seeks its libraries on
 * disk too. */
enum dwt_status dwi_module_stand_alone(struct dwt_module *module);

struct image *dwi_module_image(const struct dwt_module *module);
struct debuginfo *dwi_module_debuginfo(const struct dwt_module *module);

/* NULL if the module's architecture is not decoded. */
const struct arch *dwi_module_arch(const struct dwt_module *module);

/*
 * An instruction of an analysed function. It is valid until the next tick, or until a file is
 * offered.
 */
struct site {
	const struct function_flow *flow;
	const struct flow_step *step; /* NULL if there is no instruction, for this reason: */
	enum dwt_reason reason;
};

/* Finds the instruction that starts at link_pc. Allocates only on a function's first touch. */
enum dwt_status dwi_module_find_site(struct dwt_module *module, uint64_t link_pc,
				     struct site *site);

/* The same for the instruction that holds the byte at link_address. */
enum dwt_status dwi_module_find_site_around(struct dwt_module *module, uint64_t link_address,
					    struct site *site);

/* The loops of an analysed function, as dwi_find_loops() gives them. The flow stays valid. */
struct function_loops;
enum dwt_status dwi_module_find_loops(struct dwt_module *module, const struct function_flow *flow,
				      struct arena *arena, struct function_loops *loops);

/* A function, for telling whether a call went straight to it. */
struct called_function {
	struct dwt_module *module;
	uint64_t link_entry;
};

/* A pointer on its way from an access up the stack. */
struct passed_pointer {
	struct called_function function; /* whose argument it is, as long as lead has one */
	struct lead lead;
	/* What the last call said that it points to, and how far into that the access is. */
	struct flow_argument argument;
	int64_t offset;
	bool is_lock_call; /* some function on the way locks, or is an atomic operation */
};

/*
 * Follows the pointer into the call that returns to link_address. DWT_NOT_FOUND unless that call
 * is known to lead to passing->function.
 */
enum dwt_status dwi_follow_lead_to_caller(struct dwt_module *module, uint64_t link_address,
					  struct passed_pointer *passing);

/* Decodes an instruction of an analysed function, or recalls it. Allocates nothing. */
bool dwi_decode_step(const struct dwt_module *module, const struct flow_step *step,
		     struct instruction *instruction);

/*
 * Fills all of access, but for the fields that only samples have, from the site's memory operand
 * of that index; if it has none, with a reason and what is known. Applies min_evidence.
 */
void dwi_site_describe(const struct dwt_module *module, const struct site *site, uint64_t link_pc,
		       unsigned operand, struct dwt_access *access);

/*
 * The same for what a call site passes to memcpy or its like: the argument that the callee reads
 * or writes. False if the site is no such call, or has no argument of that direction.
 */
bool dwi_site_describe_argument(const struct dwt_module *module, const struct site *site,
				enum dwt_direction direction, struct dwt_access *access);

/*
 * The global variable at a link-time data address, accessed with that size, which may be 0. Sets
 * reason, evidence, element and the fields that describe the data, and leaves the others. If no
 * typed variable is there, it is DWT_NOT_FOUND and access is untouched. Answers are cached.
 */
enum dwt_status dwi_module_describe_data(struct dwt_module *module, uint64_t link_address,
					 uint32_t size, struct dwt_access *access);

#endif
