/* No compiler at hand writes a .info section, so this one is assembled from its layout. */
#define TEXT(number) #number
#define ENTRY(type, length, column, message, line)                                                 \
	".long " #type "\n.short " #length ", " #column "\n.long " #message ", " TEXT(line) "\n"

__asm__(".pushsection .info, \"\"\n"
	".byte 1\n.ascii \"SUN\"\n.long 4\n.short 32, 1, 4, 0\n.ascii \"jit/commented.c\\0\"\n"
	ENTRY(0x04000001, 20, 9, 0x04000001, 101) ".long 2\n"
	ENTRY(0x04000000, 16, 0, 0x04000005, 99)
	ENTRY(0x04000001, 20, 0, 0x04000003, 101) ".long 3\n"
	ENTRY(0x05000000, 16, 0, 0x05000011, 101)
	".byte 1\n.ascii \"SUN\"\n.long 1\n.short 32, 1, 4, 0\n.ascii \"t/commented.c\\0\\0\\0\"\n"
	ENTRY(0x04000001, 20, 0, 0x04000002, 101) ".long 1\n"
	".popsection");

int main(int argc, char **argv)
#line 100
{
	return argv[argc - 1][0];
}
