// What Go's runtime and its compiler add to a program, and whose memory each access is to.
package main

import (
	"runtime"
	"sync/atomic"
)

type Entry struct {
	key  int
	hits int32
	next *Entry
}

type Cache struct {
	name string
	runtime.Error
	index   map[int]*Entry
	recent  []Entry
	queue   chan<- *Entry
	evict   func(int, ...*Entry) error
	small   byte
	lookups atomic.Int64
	limits  struct{ low, high atomic.Int32 }
	_       [3]int16
}

type List[T any] struct {
	next   *List[T]
	length int
	value  T
}

var total struct{ calls, misses int }
var sink any

//go:noinline
func lookUp(c *Cache, key int) int32 { return c.index[key].hits }

//go:noinline
func sweep(c *Cache) (sum int32) {
	for i := range c.recent {
		sum += c.recent[i].hits
	}
	return
}

//go:noinline
func link(e, next *Entry) {
	e.next = next
	e.hits++
	total.misses++
}

//go:noinline
func counter(e *Entry, step int32) func() { return func() { e.hits += step } }

//go:noinline
func second[T any](l *List[T]) int { return l.next.length }

//go:noinline
func waiting(c *Cache) int { return len(c.index) }

func main() {
	sink = []any{lookUp, sweep, link, counter, waiting}
	println(sink, second(&List[*Entry]{}))
}
