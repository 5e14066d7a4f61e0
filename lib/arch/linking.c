#include "arch/linking.h"

const struct relocation_rule *dwi_relocation_rule(const struct linking *linking, unsigned type)
{
	for (size_t i = 0; i < linking->rule_count; i++)
		if (linking->rules[i].type == type)
			return &linking->rules[i];
	return NULL;
}

static uint64_t with_field(uint64_t word, unsigned position, unsigned bits, uint64_t value)
{
	uint64_t mask = UINT64_MAX >> (64 - bits) << position;

	return (word & ~mask) | (value << position & mask);
}

uint64_t dwi_relocation_word(const struct relocation_rule *rule, const uint8_t *place)
{
	struct reader reader = dwi_reader(place, rule->size, false);

	return dwi_read_uint(&reader, rule->size);
}

void dwi_relocation_store(const struct relocation_rule *rule, uint64_t value, uint8_t *place)
{
	uint64_t word = dwi_relocation_word(rule, place);

	value >>= rule->shift;
	if (rule->apart_bits)
		word = with_field(word, rule->apart_position, rule->apart_bits, value);
	word = with_field(word, rule->position, rule->bits, value >> rule->apart_bits);
	for (size_t i = 0; i < rule->size; i++)
		place[i] = word >> 8 * i;
}

enum load_action dwi_load_action(const struct linking *linking, unsigned type)
{
	for (size_t i = 0; i < linking->load_rule_count; i++)
		if (linking->load_rules[i].type == type)
			return linking->load_rules[i].action;
	return LOAD_IGNORED;
}
