/* Code and data that the linker drops. Their DWARF stays, at address 0, and spans live code. */
char unused_data[1 << 16];

void unused_function(void)
{
	__asm__ volatile(".fill 0x8000, 1, 0x90");
}

__attribute__((used, retain)) int kept_function(void)
{
	return 1;
}
