/* Getting hold of the very file that a caller's mapping stands for, while that can still be done.
 */
#ifndef DWT_PROCESS_ORIGIN_H
#define DWT_PROCESS_ORIGIN_H

#include "elf/image.h"
#include "process/live.h"

struct file_origin {
	int fd;		       /* -1 if the file is out of reach */
	int root;	       /* of its process, if that is not ours; else -1 */
	struct build_id stamp; /* tells this file, as it is now, from any other */
	char route[PATH_MAX];  /* another way to it than its path; may be empty */
	bool is_given;	       /* by the caller, so no path need lead to it */
	bool is_other_file;    /* than the one that its path leads to */
};

/* Not finding the file is no failure. Close the origin afterwards, whatever the result. */
enum dwt_status dwi_find_origin(struct environment *env, const struct dwt_mapping *mapping,
				struct file_origin *origin);

void dwi_close_origin(struct file_origin *origin);

#endif
