/* The rule for the CFA, for callers that keep it. */
#ifndef DWT_DIE_FRAME_H
#define DWT_DIE_FRAME_H

#include <dwtype/die.h>

/* As dwt_cfi_get_cfa(); the rule holds from link_pc up to *end. */
enum dwt_status dwi_cfi_get_rule(Dwarf_CFI *cfi, uint64_t link_pc, unsigned *reg, int64_t *offset,
				 uint64_t *end);

#endif
