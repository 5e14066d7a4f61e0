/* The findings of `dwtype sharing`, written to standard output. */
#ifndef DWTYPE_CLI_SHARING_OUTPUT_H
#define DWTYPE_CLI_SHARING_OUTPUT_H

#include <dwtype/sharing.h>

void put_sharing_json(const struct dwt_sharing_report *report, uint32_t line_size);
void put_sharing_text(const struct dwt_sharing_report *report, uint32_t line_size, bool shows_all);

#endif
