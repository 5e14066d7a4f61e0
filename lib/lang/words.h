/* Names as lists of words: PyList_GET_SIZE, list_size and listSize all have "list" and "size". */
#ifndef DWT_LANG_WORDS_H
#define DWT_LANG_WORDS_H

/*
 * How many words tell the type `name` from the type `base`, if `clue` has them all; else 0.
 * So PyListObject, beside PyObject, gets 1 from list_size. Any argument may be NULL.
 */
unsigned dwi_count_telling_words(const char *name, const char *base, const char *clue);

#endif
