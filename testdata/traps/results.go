// Go returns a second result in the register that held the second argument.
package main

type Door struct{ id, height, width int }
type Lamp struct{ id, colour, power int }

var door Door
var lamp Lamp

//go:noinline
func swap(n int, d *Door) (int, *Lamp) { d.id = n; return n, &lamp }

func second(_ int, l *Lamp) *Lamp { return l }

//go:noinline
func hot(n int, d *Door) int { return second(swap(n, d)).power }

func main() { println(hot(1, &door)) }
