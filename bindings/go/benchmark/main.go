// Command benchmark compares libpool's Go binding with other ways to run tasks, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"runtime"
	"sort"
	"strings"
	"testing"
)

func main() {
	rounds := flag.Int("rounds", 5, "interleaved runs of each contender; the median is shown")
	only := flag.String("only", "", "run only the workloads whose name contains this")
	flag.Parse()
	if *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	testing.Init()

	fmt.Printf("%s, GOMAXPROCS %d. Nanoseconds for each task, median of %d.\n", runtime.Version(), cpus, *rounds)
	fmt.Print("In brackets, that time over libpool's: above 1, libpool is faster.\n\n| Workload | Tasks in a burst |")
	for _, c := range contenders {
		fmt.Printf(" %s |", c.name)
	}
	fmt.Println("\n|" + strings.Repeat(" --- |", 2+len(contenders)))
	for _, w := range workloads {
		if strings.Contains(w.name, *only) {
			printRow(w, medians(w, *rounds))
		}
	}
}

func medians(w workload, rounds int) []float64 {
	samples := make([][]float64, len(contenders))
	for round := 0; round < rounds; round++ {
		for i, c := range contenders {
			samples[i] = append(samples[i], nanosecondsPerTask(w, c))
		}
	}
	result := make([]float64, len(contenders))
	for i := range samples {
		sort.Float64s(samples[i])
		result[i] = samples[i][rounds/2]
	}
	return result
}

// nanosecondsPerTask returns 0 if the contender lacks the feature.
func nanosecondsPerTask(w workload, c contender) float64 {
	p := c.open(w.workers)
	defer p.close()
	burst := w.prepare(p, w.tasks)
	if burst == nil {
		return 0
	}
	check(flag.Set("test.benchtime", fmt.Sprintf("%dx", w.bursts)))
	result := testing.Benchmark(func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			burst()
		}
	})
	return float64(result.T.Nanoseconds()) / float64(result.N*w.tasks)
}

func printRow(w workload, times []float64) {
	fmt.Printf("| %s | %d | %.0f |", w.name, w.tasks, times[0])
	for _, time := range times[1:] {
		if time == 0 {
			fmt.Print(" - |")
		} else {
			fmt.Printf(" %.0f (%.2f) |", time, time/times[0])
		}
	}
	fmt.Println()
}
