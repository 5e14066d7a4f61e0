/*
 * For a profiler that uses elfutils itself: mappings from its Dwfl, and the DWARF of a module for
 * the helpers of <dwtype/die.h>. <dwtype/dwtype.h> does not include this.
 */
#ifndef DWTYPE_DWFL_H
#define DWTYPE_DWFL_H

#include <elfutils/libdwfl.h>

#include <dwtype/module.h>

DWT_BEGIN_DECLS

/*
 * Makes the modules of the Dwfl all that pid has mapped, as of that time, at the Dwfl's addresses.
 * It may be of a live process, a core dump or offline files; give a kernel's DWT_KERNEL_PID.
 *
 * Nothing of the Dwfl is kept. The context opens each file again, checks it against the Dwfl's
 * build ID, and finds its debug file by its own options.
 */
DWT_API enum dwt_status dwt_process_map_dwfl(struct dwt_context *context, int32_t pid,
					     uint64_t time, Dwfl *dwfl);

/*
 * The module whose code pid had mapped at runtime_pc at that time, and its bias: the run-time
 * minus the link-time address. DWT_NOT_FOUND if no usable file is there, as for JIT code. The
 * module stays as one from dwt_module_find() does.
 */
DWT_API enum dwt_status dwt_process_find_module(struct dwt_context *context, int32_t pid,
						uint64_t time, uint64_t runtime_pc,
						struct dwt_module **module, uint64_t *bias);

/*
 * The module's DWARF, in link-time addresses; NULL if dwt_module_debug_problem() says why not.
 * It is the module's, so never end it, and use it only in the thread that uses the context.
 */
DWT_API Dwarf *dwt_module_dwarf(const struct dwt_module *module);

DWT_END_DECLS

#endif
