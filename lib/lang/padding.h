/* How each language gives data a cache line of its own, in words for people. */
#ifndef DWT_LANG_PADDING_H
#define DWT_LANG_PADDING_H

enum {
	LINE_SIZE_MARK = '$',
	SUBJECT_MARK = '@', /* stands for the data, or for the call that allocates it */
};

struct padding_words {
	const char *names;    /* members or variables */
	const char *elements; /* of an array */
	const char *aligned;  /* said after either unless the data is a global; may be empty */
	const char *blocks;   /* separate ones from one call */
	const char *copies;   /* of truly shared data */
};

/* For the language of a source file; C's if it is not known. path may be NULL. */
const struct padding_words *dwi_padding_words(const char *path);

#endif
