#include "lang/padding.h"

#include "base/util.h"
#include "lang/language.h"

static const struct {
	const char *language;
	struct padding_words words;
} rows[] = {
	{ "C",
	  { "Declare @ with alignas($).",
	    "Pad each element of @ to $ bytes: make it a struct whose first member is alignas($).",
	    "On the heap, allocate it with aligned_alloc($, size) at @.",
	    "Allocate with aligned_alloc($, size) at @, with size a multiple of $.",
	    "keep a copy of @ for each thread (_Thread_local)" } },
	{ "C++",
	  { "Declare @ with alignas($).",
	    "Pad each element of @ to $ bytes: make it a struct alignas($).",
	    "On the heap, allocate it with C++17's new or aligned_alloc($, size) at @.",
	    "Allocate a struct alignas($) at @, with C++17's new or with aligned_alloc.",
	    "keep a copy of @ for each thread (thread_local)" } },
	{ "Rust",
	  { "Wrap @ in a #[repr(align($))] struct of its own.",
	    "Wrap each element of @ in a #[repr(align($))] struct.", "",
	    "Wrap what is allocated at @ in a #[repr(align($))] struct.",
	    "keep a copy of @ for each thread (thread_local!)" } },
	{ "Go",
	  { "Put _ [$]byte before and after @.",
	    "Make each element of @ a struct that ends in _ [$]byte.", "",
	    "Make what is allocated at @ a struct that ends in _ [$]byte.",
	    "keep a copy of @ for each goroutine" } },
	{ "Fortran",
	  { "Put $ bytes of padding before and after @, in a derived type or a common block.",
	    "Pad each element of @ to $ bytes, or give it a leading dimension of that size.", "",
	    "Allocate $ bytes more at @.",
	    "keep a copy of @ for each thread (threadprivate, or a reduction)" } },
};

const struct padding_words *dwi_padding_words(const char *path)
{
	const struct language *language = dwi_language_of_file(path);

	for (size_t i = 0; language && i < ARRAY_SIZE(rows); i++)
		if (strcmp(rows[i].language, language->name) == 0)
			return &rows[i].words;
	return &rows[0].words;
}
