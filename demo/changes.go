package demo

import (
	"fmt"
	"strings"
)

// kind is what a change was written to do. Only the real checks and the real queue decide what becomes of it.
type kind int

const (
	sound kind = iota
	// broken fails a check every time.
	broken
	// flaky fails a check the first time that it is tested.
	flaky
	// rewording edits the one line that every other rewording does.
	rewording
	// clashing passes alone, and fails together with the change before it.
	clashing
)

// rota repeats. It starts with sound changes, so that the first landing comes soon.
var rota = []kind{
	sound, sound, sound, broken, sound, rewording, sound, rewording, sound, flaky,
	sound, sound, sound, clashing, sound, sound, sound, sound, broken, sound, sound, sound, sound, sound,
}

// A change is a branch with one commit, which writes one file.
type change struct {
	branch, title, path, content string
}

var (
	nameStarts = []string{"Alder", "Birch", "Cold", "Elm", "Fern", "Hazel", "Kings", "Long", "Marsh", "North", "Oak", "Stone", "Willow"}
	nameEnds   = []string{"ford", "bridge", "haven", "field", "wick", "gate", "mouth", "bury", "dale", "ton", "brook"}
)

// stationName never repeats: the two lists' lengths share no factor, and later rounds are numbered.
func stationName(number int) string {
	name := nameStarts[number%len(nameStarts)] + nameEnds[number%len(nameEnds)]
	if round := number / (len(nameStarts) * len(nameEnds)); round > 0 {
		return fmt.Sprintf("%s-%d", name, round+1)
	}
	return name
}

// changeNumber makes the change at a place in the stream, from 0.
func changeNumber(number int) change {
	name := stationName(number)
	slug, code, fare := strings.ToLower(name), 100+number, 120+number%9*35
	station := func(branch, title, extra string) change {
		return change{branch + slug, title, "stations/" + slug, fmt.Sprintf("code %d\nfare %d\n%s", code, fare, extra)}
	}
	switch rota[number%len(rota)] {
	case broken:
		fare = -fare
		return station("discount/", "Open "+name+" with an opening discount", "")
	case flaky:
		return station("signals/", "Open "+name+" with its own signal box", "signal-box\n")
	case rewording:
		return change{"notice/" + slug, "Announce engineering works at " + name, "notice.txt", "Expect delays at " + name + ".\n"}
	case clashing:
		code--
		return station("halt/", "Open a halt at "+name, "")
	default:
		return station("open/", "Open "+name+" station", "")
	}
}
