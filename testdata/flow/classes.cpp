/* C++ without its library. */
#include "classes.h"

#define INLINE inline __attribute__((always_inline))

CASE long name_in_a_namespace(net::Packet *packet)
{
	return packet->next->id; /* => read net::Packet .next; read net::Packet .id */
}

CASE long name_in_a_class(net::Packet::Header *header)
{
	return header->stamp; /* => read net::Packet::Header .stamp */
}

CASE int name_of_a_template(net::Slot<net::Packet> *slot)
{
	return slot->value.length; /* => read net::Slot<net::Packet> .value.length */
}

CASE int reference_to_a_class(const net::Packet &packet)
{
	return packet.length; /* => read net::Packet .length variable=packet */
}

CASE void reference_to_a_temporary(net::Packet &&packet)
{
	packet.length = 1; /* => write net::Packet .length variable=packet */
}

struct Cursor {
	long position;
	net::Packet &packet;
};

CASE int reference_as_a_member(Cursor *cursor)
{
	return cursor->packet.length; /* => read Cursor .packet; read net::Packet .length */
}

struct Named {
	const char *name;
};

struct Counted {
	long uses;
	char state;
	Counted();
};

struct Empty {};

struct Widget : Empty, Named, Counted {
	char in_tail_padding;
	long width;
};

/* clang describes a class only beside its constructor. */
Counted::Counted() : uses(0), state(0)
{
}

CASE const char *bases_first(Widget *widget)
{
	return widget->name; /* => read Widget .Named::name */
}

CASE long bases_second(Widget *widget)
{
	return widget->uses; /* => read Widget .Counted::uses */
}

CASE char bases_tail_padding(Widget *widget)
{
	return widget->in_tail_padding; /* => read Widget .in_tail_padding */
}

CASE long bases_downcast(Counted *counted)
{
	return static_cast<Widget &>(*counted).width; /* => read Widget .width */
}

struct Stream {
	virtual net::Packet *next();
	virtual void push(net::Packet *packet);
	long position;
};

struct Reader : virtual Stream {
	virtual void rewind();
	long consumed;
};

net::Packet *Stream::next()
{
	return nullptr;
}

void Stream::push(net::Packet *)
{
}

void Reader::rewind()
{
}

CASE int bases_virtual_call_result(Stream *stream)
{
	/* => read Stream ._vptr.Stream; read vtable for Stream .next */
	/* => read net::Packet .length */
	return stream->next()->length;
}

CASE void bases_virtual_call_argument(Stream *stream, void *object)
{
	static_cast<net::Packet *>(object)->length = 1; /* => write net::Packet .length */
	/* => read Stream ._vptr.Stream; read vtable for Stream .push offset=8 */
	stream->push(static_cast<net::Packet *>(object));
}

CASE long bases_virtual_base(Reader *reader)
{
	/* => read Reader ._vptr.Reader; read vtable for Reader ....Stream */
	/* => read Stream .position */
	return reader->position;
}

struct Singleton {
	static Singleton instance;
	static const int limit = 3;
	long first, second;
};

Singleton Singleton::instance;

CASE long static_member_of_its_own_type(Singleton *other)
{
	consume(other->first); /* => read Singleton .first variable=other */
	return Singleton::instance.second; /* => read Singleton .second variable=...instance */
}

CASE long declared_only(Session *session)
{
	return session->closed; /* => read Session .closed */
}

struct Holder {
	long count;
	Foreign foreign;
	long last;
};

CASE long declared_and_defined_nowhere(Foreign *foreign)
{
	return foreign->other; /* => read incomplete-type */
}

CASE long declared_member_defined_nowhere(Holder *holder)
{
	consume(holder->last); /* => read Holder .last */
	/* => read Holder .foreign reason=incomplete-type offset=24 */
	return holder->foreign.other;
}

CASE void temporary_as_an_argument(long id)
{
	/* => write net::Packet .id; write net::Packet .length; write net::Packet .next */
	inspect(net::Packet{ id, 5, nullptr });
}

CASE int temporary_as_a_result()
{
	return make_packet().length; /* => read net::Packet .length */
}

CASE long temporary_constructed(long id)
{
	return Guard(id).depth; /* => read Guard .depth */
}

CASE void landing_pad(net::Packet *packet, net::Packet::Header *header)
{
	try {
		consume(packet->id); /* => read net::Packet .id */
	} catch (const Cursor &cursor) {
		header->stamp = 0;	  /* => write net::Packet::Header .stamp */
		consume(cursor.position); /* => read Cursor .position */
	}
}

struct Tally {
	long *unused;
	net::Packet *packet;
	INLINE ~Tally()
	{
		packet->length = 0;
	}
};

CASE void landing_pad_of_a_destructor(net::Packet *packet)
{
	/* => maybe read-write Tally .packet; maybe write Tally .unused */
	Tally tally{ nullptr, packet }; /* => write net::Packet .length in=O2 */

	consume(1);
}

template <typename Function> KEEP long call(const Function &function)
{
	return function();
}

CASE long lambda_captures(net::Packet *packet, long bias)
{
	/* => write struct <unnamed at classes.cpp:...> ....packet offset=0 variable=sum */
	/* => write struct <unnamed at classes.cpp:...> ....bias offset=8 in=O0,gcc,clang */
	auto sum = [packet, bias] { return packet->length + bias; };

	return call(sum);
}

inline auto make_adder(net::Packet *packet, long bias)
{
	return [packet, bias] { return packet->length + bias; };
}

CASE long lambda_body(const decltype(make_adder(nullptr, 0)) &adder)
{
	/* => read ...<unnamed...> ....packet offset=0 in=O2; read net::Packet .length in=O2 */
	return adder(); /* => read ...<unnamed...> ....bias offset=8 in=gcc-O2,clang-O2 */
}

CASE long lambda_inlined(net::Packet *packet)
{
	/* => write struct <unnamed...> ....packet offset=0 in=O0; read net::Packet .length in=O2 */
	return [packet] { return packet->length; }();
}
