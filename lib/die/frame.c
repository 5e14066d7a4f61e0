/* The canonical frame address. */
#include <libintl.h>
#include <stdlib.h>
#include <string.h>

#include "die/frame.h"
#include "die/internal.h"

/* libdw keeps its error numbers private, so only the message tells a miss from damage. */
static enum dwt_status status_of_failed_search(void)
{
	const char *message = dwarf_errmsg(-1);

	if (strcmp(message, dgettext("elfutils", "no matching address range")) == 0)
		return DWT_NOT_FOUND;
	return strcmp(message, dgettext("elfutils", "out of memory")) == 0 ? DWT_NO_MEMORY
									   : DWT_MALFORMED;
}

static enum dwt_status read_rule(Dwarf_Frame *frame, unsigned *reg, int64_t *offset)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0)
		return DWT_MALFORMED;
	if (count == 0)
		return DWT_NOT_FOUND;
	if (count == 1 && ops->atom == DW_OP_bregx) {
		*reg = ops->number;
		*offset = ops->number2;
	} else if (count == 1 && ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31) {
		*reg = ops->atom - DW_OP_breg0;
		*offset = ops->number;
	} else {
		return DWT_UNSUPPORTED;
	}
	return DWT_OK;
}

enum dwt_status dwi_cfi_get_rule(Dwarf_CFI *cfi, uint64_t link_pc, unsigned *reg, int64_t *offset,
				 uint64_t *end)
{
	enum dwt_status status;
	Dwarf_Frame *frame;

	if (!cfi)
		return DWT_NOT_FOUND;
	if (dwarf_cfi_addrframe(cfi, link_pc, &frame) != 0)
		return status_of_failed_search();
	status = read_rule(frame, reg, offset);
	/* Not its start: after DW_CFA_restore_state, libdw gives that of the remembered row. */
	dwarf_frame_info(frame, NULL, end, NULL);
	free(frame);
	return status;
}

enum dwt_status dwt_cfi_get_cfa(Dwarf_CFI *cfi, uint64_t link_pc, unsigned *reg, int64_t *offset)
{
	uint64_t end;

	return dwi_cfi_get_rule(cfi, link_pc, reg, offset, &end);
}

enum dwt_status dwt_die_get_cfa(Dwarf *dwarf, Elf *code, uint64_t link_pc, unsigned *reg,
				int64_t *offset)
{
	Dwarf_CFI *eh_frame = dwarf_getcfi_elf(code ? code : dwarf_getelf(dwarf));
	enum dwt_status status = dwt_cfi_get_cfa(eh_frame, link_pc, reg, offset);

	dwarf_cfi_end(eh_frame);
	if (status != DWT_NOT_FOUND)
		return status;
	return dwt_cfi_get_cfa(dwarf_getcfi(dwarf), link_pc, reg, offset);
}
