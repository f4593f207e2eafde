package bench

import (
	"fmt"
	"testing"
)

// figure is a result beside its floor or peer, as measured in the same run.
type figure struct {
	work, unit string
	value      float64
	// beside names the floor or peer, which gave besideValue.
	beside      string
	besideValue float64
	target      target
}

// target bounds a figure. The zero value is none.
type target struct {
	words string
	isMet func(value, beside float64) bool
}

func atMostTimes(factor float64) target {
	return target{fmt.Sprintf("at most %.3g times", factor), func(value, beside float64) bool { return value <= factor*beside }}
}

func atLeastTimes(factor float64) target {
	return target{fmt.Sprintf("at least %.3g times", factor), func(value, beside float64) bool { return value >= factor*beside }}
}

func under(limit float64) target {
	return target{fmt.Sprintf("under %g", limit), func(value, _ float64) bool { return value < limit }}
}

// report prints one line. A miss is said, and fails nothing: a busy machine can cause one.
func report(b *testing.B, f figure) {
	b.ReportMetric(0, "ns/op")
	line := fmt.Sprintf("%s: %.4g %s", f.work, f.value, f.unit)
	if f.beside != "" {
		line += fmt.Sprintf("; %s: %.4g %s; ratio %.2f", f.beside, f.besideValue, f.unit, f.value/f.besideValue)
	}
	if f.target.isMet != nil {
		verdict := "MISSED"
		if f.target.isMet(f.value, f.besideValue) {
			verdict = "met"
		}
		line += fmt.Sprintf("; target %s: %s", f.target.words, verdict)
	}
	fmt.Println(line)
}
