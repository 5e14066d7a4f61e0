/* Unoptimised, these accesses would be in the library's own functions. */
#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "case.h"

struct Order {
	long id;
	int quantity;
	long price;
};

CASE long vector_indexed(std::vector<Order> &orders, long i)
{
	/* => read std::vector<Order... ...._M_start; read Order .price */
	return orders[i].price;
}

CASE long vector_iterated(std::vector<Order> &orders)
{
	long sum = 0;

	/* => read std::vector<Order... ...._M_start; read std::vector<Order... ...._M_finish */
	for (const Order &order : orders) {
		sum += order.price; /* => read Order .price */
		BARRIER();
	}
	return sum;
}

CASE int vector_back(std::vector<Order> &orders)
{
	/* => read std::vector<Order... ...._M_finish; read Order .quantity */
	return orders.back().quantity;
}

CASE long vector_iterator_by_value(std::vector<Order>::iterator position)
{
	return position->price; /* => read Order .price */
}

CASE long unique_pointer(std::unique_ptr<Order> &order)
{
	return order->price; /* => read std::unique_ptr<Order... ...._M_head_impl; read Order .price */
}

CASE long shared_pointer(std::shared_ptr<Order> &order)
{
	return order->price; /* => read std::shared_ptr<Order> ...._M_ptr; read Order .price */
}

CASE long list_nodes(std::list<Order> &orders)
{
	long sum = 0;

	/* => read std::...list<Order... ...._M_next; read std::..._List_node... ...._M_next */
	for (const Order &order : orders)
		/* => read Order .price; or read std::_List_node<Order> ....price offset=32 */
		sum += order.price;
	return sum;
}

CASE long map_nodes(std::map<int, Order> &orders)
{
	long sum = 0;

	/* => read std::map<int, Order... ...._M_left */
	for (const auto &entry : orders)
		/* => read std::pair<...Order> .second.price */
		/* => or read std::_Rb_tree_node<... ....second.price offset=56 */
		sum += entry.second.price;
	return sum;
}

CASE long unordered_map_nodes(std::unordered_map<int, Order> &orders)
{
	long sum = 0;

	/* => read std::unordered_map<int, Order... ...._M_nxt; read ..._Hash_node... ...._M_nxt */
	for (const auto &entry : orders)
		/* => read std::pair<...Order> .second.price */
		/* => or read ..._Hash_node<... ....second.price offset=32 */
		sum += entry.second.price;
	return sum;
}

/* clang describes a class only where one is constructed. */
int main()
{
	std::vector<Order> vector;
	std::list<Order> list;
	std::map<int, Order> map;
	std::unordered_map<int, Order> table;

	return table[1].id + vector_back(vector) + list_nodes(list) + map_nodes(map);
}
