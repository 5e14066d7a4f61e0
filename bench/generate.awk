# Prints a C file that is large in one way. Usage: awk -v shape=SHAPE -v size=N -f generate.awk
# It is for -O0, since optimisers take many minutes at these sizes.

function print_node() {
	print "struct node { struct node *next; long value, count; };"
}

# About N instructions: short blocks that follow a pointer, with a loop around each fifty.
function instructions(    i) {
	print_node()
	print "void work(register struct node *node, struct node *other) {"
	for (i = 0; i < size / 11; i++) {
		if (i % 50 == 0)
			print (i ? "} while (node->count);" : "") " do {"
		printf "if (node->value > %d) { other->count += %d; node = node->next; }\n", i, i + 1
		printf "other->value = %d;\n", i
	}
	print "} while (node->count); }"
}

# An interpreter's loop around an N-way switch.
function cases(    i) {
	print_node()
	print "void work(register struct node *node, const unsigned *code) { for (;;) switch (*code++) {"
	for (i = 0; i < size; i++)
		printf "case %d: node->count += %d; node = node->next; break;\n", i, i + 1
	print "default: return; } }"
}

# A struct of N members, each written by a function of its own.
function members(    i) {
	print "struct wide {"
	for (i = 0; i < size; i++)
		printf "%s member%d;\n", i % 3 ? "long" : "int", i
	print "};"
	for (i = 0; i < size; i++)
		printf "void set%d(struct wide *wide) { wide->member%d = 1; }\n", i, i
}

# A member that is an array of N MiB, touched by index and at a thousand fixed places.
function array(    i) {
	print_node()
	print "struct slot { struct node node; long tag; };"
	printf "struct table { long used; struct slot slots[%d]; long last; };\n", size * 32768
	print "void work(struct table *table, long i) { table->last = table->slots[i].tag;"
	for (i = 0; i < 1000; i++)
		printf "table->slots[%d].node.count = 1;\n", i * size * 32
	print "}"
}

# N structs of eight members, each with a function that writes them all.
function types(    i, j) {
	for (i = 0; i < size; i++) {
		printf "struct type%d { long m0, m1, m2, m3, m4, m5, m6, m7; };\n", i
		printf "void fill%d(register struct type%d *object) {", i, i
		for (j = 0; j < 8; j++)
			printf " object->m%d = 1;", j
		print " }"
	}
}

BEGIN {
	if (shape == "instructions")
		instructions()
	else if (shape == "cases")
		cases()
	else if (shape == "members")
		members()
	else if (shape == "array")
		array()
	else if (shape == "types")
		types()
	else
		exit 2
}
