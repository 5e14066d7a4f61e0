/* What the parts of the HTML report share. */
#ifndef DWT_EXPORT_HTML_H
#define DWT_EXPORT_HTML_H

#include "export/report.h"

/* The part of the page for one row of a list. */
struct sheet {
	const struct report *report;
	const struct dwt_group *event;
	const struct dwt_group *group;
	const char *id;
};

/* html_parts.c */
void dwi_put_code(struct writer *out, const char *name);
void dwi_put_number_cell(struct writer *out, uint64_t number);
/* Blank for a NULL group. */
void dwi_put_count_cells(const struct sheet *sheet, const struct dwt_group *group,
			 const struct dwt_group *whole);
/* The pattern has one %s, for each heading. */
void dwi_put_count_cell_headings(const struct sheet *sheet, const char *pattern);
/* Such as "table.c:12", with the whole path for a pointer that rests on it. */
void dwi_put_line_name(const struct report *report, const struct dwt_group *site);
/* The group's source lines as a list. */
void dwi_put_site_list(const struct report *report, const struct dwt_group *group);
/* A click on the name opens that list. group may be NULL. */
void dwi_put_name_with_sites(const struct report *report, const char *name,
			     const struct dwt_group *group);

/* html_map.c: the type's bytes by cache line, coloured by their samples. */
void dwi_put_heat_map(const struct sheet *sheet, const struct layout_rows *layout);

/* html_sheets.c: for a type, an owner, a caller and an allocation. */
void dwi_put_type_sheet(const struct sheet *sheet);
void dwi_put_owner_sheet(const struct sheet *sheet);
void dwi_put_caller_sheet(const struct sheet *sheet);
void dwi_put_allocation_sheet(const struct sheet *sheet);

/* html_source.c */
void dwi_put_source_sheet(const struct sheet *sheet);

#endif
