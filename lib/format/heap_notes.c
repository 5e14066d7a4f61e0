#include "format/heap_notes.h"

#include "base/reader.h"

enum {
	MAX_BLOCKS = 1 << 26,
	MAX_STACKS = 1 << 22,
	MAX_MAPS_SEARCHED = 4096, /* the latest ones, for what an munmap() hits */
};

#define ADDRESS_LIMIT (UINT64_C(1) << 57)

struct notes_reading {
	struct heap_notes *notes;
	struct map lives; /* 1 + the index, by a hash of pid and time */
	uint32_t life;	  /* of the chunk */
};

/* The maps hold numbers above 0. */
static void *as_value(uint64_t number)
{
	return (void *)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

enum dwt_status dwi_heap_header_read(struct environment *env, const char *path, const void *bytes,
				     size_t size, struct heap_header *header)
{
	struct reader reader = dwi_reader(bytes, size, false);
	const void *magic = dwi_read_bytes(&reader, sizeof(header->magic));

	header->version = dwi_read_u32(&reader);
	header->troubles = dwi_read_u32(&reader);
	header->end = dwi_read_u64(&reader);
	header->recorder_pid = dwi_read_u64(&reader);
	header->pid_namespace = dwi_read_u64(&reader);
	header->recording_size = dwi_read_u64(&reader);
	header->recording_hash = dwi_read_u64(&reader);
	if (reader.failed || memcmp(magic, HEAP_MAGIC, sizeof(header->magic)) != 0)
		return FAIL(env, DWT_MALFORMED,
			    "%s: not dwtype's notes of allocations; record again", path);
	memcpy(header->magic, magic, sizeof(header->magic));
	if (header->version != HEAP_VERSION)
		return FAIL(env, DWT_UNSUPPORTED,
			    "%s: its format, version %u, is unknown; use a later dwtype", path,
			    header->version);
	return DWT_OK;
}

static struct noted_life *life_of(const struct notes_reading *reading)
{
	return &reading->notes->lives.items[reading->life];
}

static enum dwt_status add_stack(struct notes_reading *reading, struct heap_note note,
				 struct reader *chunk)
{
	struct heap_notes *notes = reading->notes;
	struct noted_stack stack = { .time = note.time, .life = reading->life, .count = note.size };

	if (note.size > HEAP_MAX_FRAMES || note.stack != life_of(reading)->stacks.count)
		return DWT_MALFORMED;
	if (notes->stacks.count == MAX_STACKS)
		return DWT_LIMIT_EXCEEDED;
	for (uint32_t i = 0; i < stack.count; i++)
		stack.frames[i] = dwi_read_u64(chunk);
	dwi_read_bytes(chunk, -(stack.count * sizeof(uint64_t)) % sizeof(note));
	if (chunk->failed)
		return DWT_MALFORMED;
	return VEC_PUSH(&life_of(reading)->stacks, notes->stacks.count) &&
			       VEC_PUSH(&notes->stacks, stack)
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

static enum dwt_status end_block(struct notes_reading *reading, struct heap_note note)
{
	struct noted_life *life = life_of(reading);
	uintptr_t found = (uintptr_t)dwi_map_remove(&life->live, note.address);

	if (found)
		reading->notes->blocks.items[found - 1].death = note.time;
	else if (life->parent_pid && note.kind != NOTE_BLOCK &&
		 !dwi_map_get(&life->freed, note.address) &&
		 !dwi_map_put(&life->freed, note.address, as_value(MAX(note.time, 1))))
		return DWT_NO_MEMORY;
	return DWT_OK;
}

static enum dwt_status keep_block(struct notes_reading *reading, struct noted_block block)
{
	struct noted_life *life = life_of(reading);
	size_t index = reading->notes->blocks.count;

	if (index == MAX_BLOCKS)
		return DWT_LIMIT_EXCEEDED;
	return VEC_PUSH(&reading->notes->blocks, block) &&
			       (block.is_map ? VEC_PUSH(&life->live_maps, index)
					     : dwi_map_put(&life->live, block.start,
							   as_value(index + 1)))
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

static enum dwt_status add_block(struct notes_reading *reading, struct heap_note note)
{
	const struct noted_life *life = life_of(reading);

	if (note.stack >= life->stacks.count || note.shift > HEAP_MAX_SHIFT || !note.size)
		return DWT_MALFORMED;
	/* A block may have been freed out of sight, as by a program's own operator delete. */
	if (note.kind == NOTE_BLOCK)
		TRY(end_block(reading, note));
	return keep_block(reading, (struct noted_block){ .start = note.address,
							 .size = note.size,
							 .birth = note.time,
							 .death = UINT64_MAX,
							 .life = reading->life,
							 .stack = life->stacks.items[note.stack],
							 .shift = note.shift,
							 .is_map = note.kind == NOTE_MAP });
}

static enum dwt_status keep_remainder(struct notes_reading *reading, struct noted_block block,
				      uint64_t start, uint64_t end, uint64_t time)
{
	block.start = start;
	block.size = end - start;
	block.birth = time;
	block.is_remainder = true;
	return start < end ? keep_block(reading, block) : DWT_OK;
}

static enum dwt_status unmap(struct notes_reading *reading, struct heap_note note)
{
	struct noted_life *life = life_of(reading);
	uint64_t end = (note.address + note.size + HEAP_PAGE - 1) & -(uint64_t)HEAP_PAGE;
	size_t first = life->live_maps.count - MIN(life->live_maps.count, MAX_MAPS_SEARCHED);

	for (size_t i = life->live_maps.count; i-- > first;) {
		struct noted_block *hit = &reading->notes->blocks.items[life->live_maps.items[i]],
				   old = *hit;

		if (old.start >= end || old.start + old.size <= note.address)
			continue;
		hit->death = note.time;
		life->live_maps.items[i] = life->live_maps.items[--life->live_maps.count];
		TRY(keep_remainder(reading, old, old.start, note.address, note.time));
		TRY(keep_remainder(reading, old, end, old.start + old.size, note.time));
		if (old.start <= note.address && end <= old.start + old.size)
			return DWT_OK;
	}
	return dwi_map_get(&life->live, note.address) ? DWT_OK : end_block(reading, note);
}

static enum dwt_status apply_note(struct notes_reading *reading, struct heap_note note,
				  struct reader *chunk)
{
	if (note.kind == NOTE_FORK) {
		life_of(reading)->parent_pid = note.address;
		life_of(reading)->parent_since = note.size;
		return DWT_OK;
	}
	if (note.kind == NOTE_STACK)
		return add_stack(reading, note, chunk);
	if (note.kind > NOTE_UNMAP)
		return DWT_MALFORMED;
	/* The program may have passed anything to a call that failed. */
	if (note.address >= ADDRESS_LIMIT || note.size >= ADDRESS_LIMIT)
		return DWT_OK;
	if (note.kind == NOTE_UNMAP)
		return unmap(reading, note);
	return note.kind == NOTE_FREE ? end_block(reading, note) : add_block(reading, note);
}

static enum dwt_status enter_life(struct notes_reading *reading, uint64_t pid, uint64_t since)
{
	uint64_t key = dwi_hash_pair(pid, since);
	uintptr_t found = (uintptr_t)dwi_map_get(&reading->lives, key);
	const struct noted_life life = { .pid = pid, .since = since };

	reading->life = found ? found - 1 : reading->notes->lives.count;
	return found || (VEC_PUSH(&reading->notes->lives, life) &&
			 dwi_map_put(&reading->lives, key, as_value(reading->life + 1)))
		       ? DWT_OK
		       : DWT_NO_MEMORY;
}

static enum dwt_status read_chunk(struct notes_reading *reading, struct reader chunk)
{
	uint64_t pid = dwi_read_u64(&chunk), since = dwi_read_u64(&chunk);

	dwi_read_u64(&chunk);
	if (chunk.failed)
		return DWT_MALFORMED;
	TRY(enter_life(reading, pid, since));
	while (chunk.left >= sizeof(struct heap_note)) {
		struct heap_note note = { .kind = dwi_read_uint(&chunk, sizeof(note.kind)) };

		note.shift = dwi_read_uint(&chunk, sizeof(note.shift));
		note.stack = dwi_read_u32(&chunk);
		note.time = dwi_read_u64(&chunk);
		note.address = dwi_read_u64(&chunk);
		note.size = dwi_read_u64(&chunk);
		if (note.kind == NOTE_END)
			break;
		TRY(apply_note(reading, note, &chunk));
	}
	return DWT_OK;
}

static enum dwt_status read_chunks(struct notes_reading *reading, const uint8_t *bytes, size_t size)
{
	for (size_t offset = HEAP_PAGE, length; offset < size; offset += length) {
		struct reader chunk = dwi_reader(bytes + offset, size - offset, false);
		uint32_t magic = dwi_read_u32(&chunk);

		length = dwi_read_u32(&chunk);
		/*
		 * Room that was handed out stays empty if its process was killed, or the disk full.
		 */
		if (!magic) {
			length = HEAP_PAGE;
			continue;
		}
		if (magic != HEAP_CHUNK_MAGIC || !length || length % HEAP_PAGE)
			return DWT_MALFORMED;
		chunk.left = MIN(chunk.left, length - 2 * sizeof(magic));
		TRY(read_chunk(reading, chunk));
	}
	return DWT_OK;
}

/* Without their frees, blocks would seem to outlive the notes. */
static void end_blocks_with_notes(struct heap_notes *notes)
{
	uint64_t last = 0;

	VEC_FOR_EACH(block, &notes->blocks)
		last = MAX(last, MAX(block->birth, block->death == UINT64_MAX ? 0 : block->death));
	VEC_FOR_EACH(block, &notes->blocks)
		block->death = MIN(block->death, last);
}

enum dwt_status dwi_heap_notes_read(struct environment *env, const char *path, const void *bytes,
				    size_t size, struct heap_notes *notes)
{
	struct notes_reading reading = { .notes = notes };
	enum dwt_status status;

	TRY(dwi_heap_header_read(env, path, bytes, size, &notes->header));
	status = read_chunks(&reading, bytes, size);
	dwi_map_free(&reading.lives);
	VEC_FOR_EACH(life, &notes->lives) {
		dwi_map_free(&life->live);
		VEC_FREE(&life->live_maps);
	}
	notes->is_cut_short = status != DWT_OK || (size < notes->header.end &&
						   !(notes->header.troubles & HEAP_STOPPED));
	if (notes->is_cut_short || (notes->header.troubles & HEAP_STOPPED))
		end_blocks_with_notes(notes);
	return status == DWT_NO_MEMORY ? FAIL_NO_MEMORY(env) : DWT_OK;
}

uint64_t dwi_heap_time_of_free(const struct noted_life *life, uint64_t address)
{
	uintptr_t time = (uintptr_t)dwi_map_get(&life->freed, address);

	return time ? time : UINT64_MAX;
}

void dwi_heap_notes_free(struct heap_notes *notes)
{
	VEC_FOR_EACH(life, &notes->lives) {
		VEC_FREE(&life->stacks);
		dwi_map_free(&life->freed);
	}
	VEC_FREE(&notes->lives);
	VEC_FREE(&notes->stacks);
	VEC_FREE(&notes->blocks);
}
