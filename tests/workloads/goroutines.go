// Goroutines whose profile is known, and a collector that works on the system's stacks.
package main

import (
	"runtime"
	"sync"
	"time"
)

var kept [][]byte

//go:noinline
func leaf(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum += i * sum
	}
	return
}

//go:noinline
func middle() int {
	var padding [300]int
	padding[leaf(100000)&255]++
	return padding[7]
}

func main() {
	var running sync.WaitGroup
	end := time.Now().Add(300 * time.Millisecond)
	for i := 0; i < 2; i++ {
		running.Add(1)
		go func() {
			defer running.Done()
			for time.Now().Before(end) {
				middle()
			}
		}()
	}
	running.Wait()
	for i := 0; i < 100000; i++ {
		kept = append(kept, make([]byte, 64))
		if i%10000 == 0 {
			runtime.GC()
		}
	}
}
