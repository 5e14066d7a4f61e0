/* What the units of the C++ program share. */
#include "case.h"

namespace net {
struct Packet {
	long id;
	int length;
	Packet *next;

	struct Header {
		short kind;
		long stamp;
	};
};

template <typename T> struct Slot {
	long generation;
	T value;
};
} // namespace net

/* Its constructor and its key function are in classes_other.cpp, and so is its DWARF. */
struct Session {
	Session();
	virtual ~Session();
	long opened, closed;
};

/* Defined in no unit: its key function is in a library without DWARF. */
struct Foreign {
	virtual ~Foreign();
	long secret, other;
};

struct Guard {
	Guard(long id);
	~Guard();
	long id, depth;
};

void consume(long number);
void escape(const void *object);
void inspect(const net::Packet &packet);
net::Packet make_packet();
