/* Made-up samples on the real types of a fixture's globals, so that counts are exact. */
#ifndef DWT_TESTS_PROFILE_SAMPLES_H
#define DWT_TESTS_PROFILE_SAMPLES_H

#include <criterion/criterion.h>
#include <dwtype/dwtype.h>

#include "support/support.h"

#define READ DWT_DIRECTION_READ
#define WRITE DWT_DIRECTION_WRITE

struct hit {
	struct dwt_sample sample;
	struct dwt_access access;
};

/* Made by open_program(); the last two are fed by feed(). */
extern struct dwt_profile *profile;
extern struct dwt_sharing *sharing;

void open_program(const char *path);
void close_program(void);

/* Opens the program made of testdata/profile/types.c. */
void open_types(void);

/* Replaces profile and sharing with empty ones. options, with its filter, may be NULL. */
void restart(const struct dwt_sharing_options *options);

/* A read by thread 1 of process 1, in a function "work", that is size bytes wide. */
struct hit hit_at(const char *global, uint64_t offset, uint32_t size);

/* The same for a member of the global that has the name of its struct. */
#define HIT(name, member)                                                                          \
	hit_at(#name, offsetof(struct name, member), sizeof(((struct name *)0)->member))

/* The hit as another thread makes it, in that direction. */
struct hit by(int32_t tid, enum dwt_direction direction, struct hit hit);

/* The hit as it is on the heap, in an object at that address. */
struct hit on_heap(uint64_t object, struct hit hit);

/* Adds the hit so many times, each a microsecond after the last sample. */
void feed(struct hit hit, unsigned times);

/* Adds two hits in turn. */
void alternate(struct hit first, struct hit second, unsigned times);

void let_time_pass(uint64_t nanoseconds);

/* The groups of a split that must give that many. */
const struct dwt_group *const *split(const struct dwt_group *parent, enum dwt_group_by key,
				     size_t expected_count);

const struct dwt_advice *advise_on_only_type(void);

/* Whether one of the advice's hazards has those words. */
bool has_hazard(const struct dwt_advice *advice, const char *words);

static inline uint64_t samples_of(const struct dwt_group *group)
{
	return dwt_count(group->counts, DWT_COUNT_SAMPLES);
}

#endif
