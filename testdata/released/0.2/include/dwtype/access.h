/* The answer: what one memory operand, or one sample, touched. */
#ifndef DWTYPE_ACCESS_H
#define DWTYPE_ACCESS_H

#include <dwtype/status.h>
#include <dwtype/type.h>

DWT_BEGIN_DECLS

struct dwt_block;
struct dwt_module;

/* Why an access has no type. An unresolved access is an ordinary result, not an error. */
enum dwt_reason {
	DWT_REASON_OK = 0,
	DWT_REASON_NO_MAPPING,	      /* nothing known is mapped at the address */
	DWT_REASON_NO_FILE,	      /* the mapped file is missing or unreadable */
	DWT_REASON_BUILD_ID_MISMATCH, /* the file is not the one that ran */
	DWT_REASON_UNSUPPORTED_ARCH,  /* a warning names the machine */
	DWT_REASON_NO_DEBUG_INFO,     /* no DWARF describes this code */
	DWT_REASON_NO_FUNCTION,	      /* the address is in no function */
	DWT_REASON_NO_INSTRUCTION,    /* no instruction that can be decoded starts there */
	DWT_REASON_NO_MEMORY_OPERAND, /* the instruction touches no memory */
	DWT_REASON_NO_TYPE,	      /* nothing says what the pointer points to */
	DWT_REASON_INCOMPLETE_TYPE,   /* the type is declared, and defined nowhere in sight */
	DWT_REASON_OUTSIDE_TYPE,      /* the access does not fit the pointer's type */
	DWT_REASON_AMBIGUOUS,	      /* several types fit equally well */
	DWT_REASON_WEAK_EVIDENCE,     /* an answer exists, below min_evidence */
	DWT_REASON_STACK_OPERATION,   /* push, pop, call, return, a saved register */
	DWT_REASON_STACK_SPILL,	      /* a frame slot that is no variable's */
	DWT_REASON_STACK_CANARY,      /* the stack protector's guard word */
	DWT_REASON_COMPILER_DATA,     /* a jump table, GOT slot or literal constant */
	DWT_REASON_UNCERTAIN_SKID,    /* which instruction a skidded sample is for is unknown */
	DWT_REASON_TOO_COMPLEX,	      /* the function is past a documented limit */
	DWT_REASON_BAD_DEBUG_INFO,    /* the DWARF for this code is malformed */
	DWT_REASON_JIT_NO_TYPES,      /* the JIT compiler names the code, and gives no types */
	DWT_REASON_JIT_REUSED, /* several pieces of JIT code had the address; no time tells */
	/* Since 0.2. The rules of the code's language are unknown. */
	DWT_REASON_UNSUPPORTED_LANGUAGE,
};

/* How the type is known, from the weakest to the strongest. */
enum dwt_evidence {
	DWT_EVIDENCE_NONE = 0,
	/* Since 0.2. Other accesses to its heap block have this type. */
	DWT_EVIDENCE_ALLOCATION = 5,
	DWT_EVIDENCE_INFERRED = 10, /* from a later use of the pointer, or from what fits */
	DWT_EVIDENCE_TRACKED = 20,  /* followed forwards from a variable, member or call */
	DWT_EVIDENCE_VARIABLE = 30, /* DWARF says so at this instruction */
	DWT_EVIDENCE_ADDRESS = 40,  /* the sample's data address lies in a known variable */
};

enum dwt_direction {
	DWT_DIRECTION_NONE = 0,
	DWT_DIRECTION_READ = 1,
	DWT_DIRECTION_WRITE = 2,
	DWT_DIRECTION_READ_WRITE = 3,
};

enum dwt_access_flags {
	DWT_ACCESS_ATOMIC = 1 << 0,
	DWT_ACCESS_INDEXED = 1 << 1,	      /* offset counts an unknown array index as 0 */
	DWT_ACCESS_HAS_ADDRESS = 1 << 2,      /* data_address is known */
	DWT_ACCESS_RECOMPUTED = 1 << 3,	      /* data_address comes from the sampled registers */
	DWT_ACCESS_HAS_ELEMENT = 1 << 4,      /* element is known */
	DWT_ACCESS_ADDRESS_CONFLICT = 1 << 5, /* the data address and the instruction disagree */
	DWT_ACCESS_IN_CALLEE = 1 << 6,	      /* made by memcpy or its like, for this call site */
	DWT_ACCESS_JIT = 1 << 7,	      /* in code made at run time */
	DWT_ACCESS_FOR_WRITE = 1 << 8,	      /* a load that only serves the store of a bit-field */
};

/*
 * The next three live as long as the context, and equal ones have one address. Only the library
 * makes them, and fields may be added at the end. What is not known is 0 or NULL.
 */

/* A place in the source. */
struct dwt_position {
	const char *function;
	const char *file;
	const struct dwt_position *inlined_at; /* the call of function, if that is inlined */
	uint32_t line;
};

/* A call that had not returned when a sample was taken. */
struct dwt_caller {
	const struct dwt_position *position; /* NULL marks the end of a stack that is cut */
	const char *module;
	const struct dwt_caller *next; /* the call before it */
};

/* Which part of a standard container some memory is. */
enum dwt_part {
	DWT_PART_NONE = 0, /* the owner is no container */
	DWT_PART_ELEMENTS, /* keys and values, and what they point to */
	DWT_PART_NODES,	   /* the links between elements */
	DWT_PART_BUCKETS,  /* a hash table's index, or a deque's */
	DWT_PART_COUNTS,   /* sizes and reference counts */
	DWT_PART_HEADER,   /* the rest of the container's own members */
};

/*
 * Whose memory it is: the member or variable that holds the pointer to it, to the head of its list
 * or to its container. A variable also owns its own bytes.
 */
struct dwt_owner {
	const struct dwt_type *type; /* the struct that has the member; NULL if there is none */
	const char *member;
	const char *variable;		  /* a global or, with function, a local */
	const char *function;		  /* whose local it is */
	const struct dwt_type *container; /* if it is a standard container, its type */
	const char *name;		  /* for people, such as "graph.weight[]"; never NULL */
	enum dwt_part part;
};

/* Strings and types live as long as the context. What is not known is 0 or NULL. */
struct dwt_access {
	size_t struct_size;
	enum dwt_reason reason;
	enum dwt_evidence evidence;

	/*
	 * The data, when reason is DWT_REASON_OK. They are also set with DWT_REASON_INCOMPLETE_TYPE
	 * if the undefined type is a member's: the path then stops at that member.
	 */
	const struct dwt_type *type; /* the outermost object known; of an array, the element */
	uint64_t offset;	     /* bytes from the start of type */
	const char *member;	     /* such as "link.next" or "slot[].seq"; NULL for a scalar */
	const char *const *members;  /* all that a wide access covers, ended by NULL; else NULL */
	const char *variable;	     /* the object, or the pointer to it */
	uint32_t bit_offset;	     /* of a bit-field, from the lowest bit of the byte at offset */
	uint32_t bit_size;	     /* 0 unless member is a bit-field */

	/* The instruction, as far as it is known, whatever the reason. */
	uint64_t link_pc;
	const char *module;   /* the file's path */
	const char *function; /* the innermost one, inlined or not */
	const char *file;
	uint32_t line;
	uint32_t size; /* bytes accessed */
	int64_t displacement;
	enum dwt_direction direction;
	uint32_t flags; /* enum dwt_access_flags */

	/* For samples only. */
	uint64_t data_address; /* run-time */
	uint64_t element;      /* the index, in a global array */
	uint32_t backtrack;    /* how stepping back from a skidded sample ended; 0 is success */

	/* Since 0.2. */
	const struct dwt_position *inlined_at; /* the call of function, if that is inlined */
	const struct dwt_owner *owner;
	const struct dwt_caller *callers; /* set only by dwt_resolve_callers() */
	const char *build_id;		  /* of the module, in hexadecimal */
	/* In memory that processes share: a number for the object, else 0, and the offset there. */
	uint64_t shared_object, shared_offset;
	const struct dwt_block *block; /* that holds the address; see dwtype/heap.h */
	/* Without a data address: the one that it had, unless its loop was only just entered. */
	uint64_t likely_address;
};

/* The reason as the CLI prints it, such as "ok" or "no-debug-info"; static, never NULL. */
DWT_API const char *dwt_reason_name(enum dwt_reason reason);

/* A phrase that tells a user what the reason means; static, never NULL. */
DWT_API const char *dwt_reason_description(enum dwt_reason reason);

/* Such as "variable" or "inferred"; static, never NULL. */
DWT_API const char *dwt_evidence_name(enum dwt_evidence evidence);

/* "read", "write", "read-write" or "none"; static, never NULL. */
DWT_API const char *dwt_direction_name(enum dwt_direction direction);

/*
 * If the access's own position is in the system's or the toolchain's sources, the innermost of its
 * inlined calls that is not; else NULL.
 */
DWT_API const struct dwt_position *dwt_access_own_call(const struct dwt_access *access);

/* Such as "elements" or "buckets"; static, and NULL for DWT_PART_NONE. */
DWT_API const char *dwt_part_name(enum dwt_part part);

DWT_END_DECLS

#endif
