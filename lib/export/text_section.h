/*
 * What the parts of the text report share: the columns of counts, and lines that cite the source.
 */
#ifndef DWT_EXPORT_TEXT_SECTION_H
#define DWT_EXPORT_TEXT_SECTION_H

#include "export/report.h"

enum {
	SHARE_WIDTH = 7
};

/* One event's part of the report. */
struct text_section {
	const struct report *report;
	const struct dwt_group *event;
	int count_width;
	bool has_latency;
};

/* text_section.c */
enum style dwi_heat_style(double percent);
void dwi_put_share(struct writer *out, double percent);
void dwi_put_count(const struct text_section *section, uint64_t count);
int dwi_counts_width(const struct text_section *section);
void dwi_put_count_headings(const struct text_section *section);
void dwi_put_counts(const struct text_section *section, const struct dwt_group *group,
		    const struct dwt_group *whole);
void dwi_put_site(const struct report *report, const struct dwt_group *site, double share,
		  int indent);
void dwi_put_sites(const struct report *report, const struct dwt_group *group,
		   const struct dwt_group *whole, int indent);
void dwi_put_remark(struct writer *out, int indent, const char *text);
/* Where the group's samples were served from, and their source lines. */
void dwi_put_details(const struct text_section *section, const struct dwt_group *group,
		     const struct dwt_group *whole, int indent);

/* text_layout.c: the inside of a struct or union, and of any other type. */
void dwi_put_layout(const struct text_section *section, const struct dwt_group *type,
		    const struct dwt_usage *usage);
void dwi_put_scalar(const struct text_section *section, const struct dwt_group *type);

/* text_ranking.c: a table of the hottest in the report's view, and then each one's details. */
void dwi_put_ranking(const struct text_section *section);

#endif
