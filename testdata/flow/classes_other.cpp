/* The callees of the cases, in a unit of their own. The program is only read, never run. */
#include "classes.h"

static const void *volatile sink;

Session::Session() : opened(1), closed(2)
{
}

Session::~Session()
{
}

Guard::Guard(long first) : id(first), depth(0)
{
}

Guard::~Guard()
{
	sink = this;
}

void consume(long number)
{
	sink = &number;
}

void escape(const void *object)
{
	sink = object;
}

void inspect(const net::Packet &packet)
{
	sink = packet.next;
}

net::Packet make_packet()
{
	return { 1, 2, nullptr };
}

int main()
{
}
