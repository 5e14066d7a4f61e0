/*
 * The kernel's records as they come from perf_event_open()'s rings, with no file around them.
 *
 * A change to an address space is handed on at once, while its file can still be had. Samples and
 * exits wait in the queue until a later round shows that no ring can have an older record.
 */
#ifndef DWT_FORMAT_PERF_RINGS_H
#define DWT_FORMAT_PERF_RINGS_H

#include <dwtype/recording.h>

#include "format/perf.h"

typedef enum dwt_status perf_change_visitor(void *data, const struct perf_record *record);

/* A reader of this machine's rings, to close with dwi_perf_close(). */
enum dwt_status dwi_perf_open_rings(struct environment *env, struct perf_reader **opened);

/* As dwt_recording_add_ring(), for a ring of our size. */
enum dwt_status dwi_perf_add_ring(struct perf_reader *reader, const struct dwt_ring *ring,
				  perf_change_visitor *visit, void *data);

enum dwt_status dwi_perf_end_round(struct perf_reader *reader);

#endif
