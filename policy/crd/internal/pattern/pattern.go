// Package pattern decides questions about regular expressions exactly.
//
// A pattern has the API server's meaning: Go's syntax, matching anywhere in the
// string unless it is anchored. One pattern includes another if no string
// matches the second and misses the first, so [Shortest] decides inclusion too.
package pattern

import (
	"errors"
	"fmt"
	"slices"
)

// MaxStates is how many states of the combined automaton one search may visit.
const MaxStates = 20_000

// maxWork bounds the instructions that one search follows, since a state of a long pattern is itself large.
const maxWork = 30_000_000

// The ways in which a search ends without a string.
var (
	ErrNone     = errors.New("no string fits")
	ErrTooLarge = fmt.Errorf("deciding it takes more than the limit of %d states", MaxStates)
)

// A Query describes a set of strings. Lengths count code points.
type Query struct {
	Match, Miss []string
	MinLength   int
	// MaxLength is nil for no limit.
	MaxLength *int64
}

// A state is what the automata know after reading a string.
type state struct {
	threads []threads
	// last is a rune of the same kind as the last one read, or -1 at the start.
	last   rune
	length int
	// parent and read lead back to the start.
	parent int
	read   rune
}

type search struct {
	Query
	automata []*automaton
	work     int
}

// Shortest returns a shortest string of the set, made of the most readable characters.
// The error is [ErrNone], [ErrTooLarge] or that of a malformed pattern.
func Shortest(q Query) (string, error) {
	s := search{Query: q}
	for _, expression := range slices.Concat(q.Match, q.Miss) {
		a, err := compile(expression, &s.work)
		if err != nil {
			return "", err
		}
		s.automata = append(s.automata, a)
	}
	letters := alphabet(s.automata)
	states := []state{{threads: make([]threads, len(s.automata)), last: -1}}
	seen := map[string]bool{}
	for at := 0; at < len(states); at++ {
		from := states[at]
		if s.accepts(from) {
			return spell(states, at), nil
		}
		if len(states) > MaxStates || s.work > maxWork {
			return "", ErrTooLarge
		}
		if q.MaxLength != nil && int64(from.length) >= *q.MaxLength {
			continue
		}
		for _, letter := range letters {
			if next, alive := s.step(from, letter); alive {
				if key := s.key(next); !seen[key] {
					next.parent, seen[key] = at, true
					states = append(states, next)
				}
			}
		}
	}
	return "", ErrNone
}

func (s *search) accepts(at state) bool {
	for i, a := range s.automata {
		if matched := a.step(at.threads[i], at.last, -1).matched; matched != (i < len(s.Match)) {
			return false
		}
	}
	return at.length >= s.MinLength
}

// step reads one rune. A state is not alive once no longer string can fit.
func (s *search) step(from state, letter rune) (next state, alive bool) {
	next = state{threads: make([]threads, len(s.automata)), last: kind(letter), length: from.length + 1, read: letter}
	for i, a := range s.automata {
		t := a.step(from.threads[i], from.last, letter)
		if wanted := i < len(s.Match); t.matched && !wanted || wanted && a.stuck(t) {
			return next, false
		}
		next.threads[i] = t
	}
	return next, true
}

func (s *search) key(at state) string {
	key := fmt.Appendf(nil, "%c%d:", at.last, min(at.length, s.MinLength))
	for _, t := range at.threads {
		key = t.appendKey(key)
	}
	return string(key)
}

func spell(states []state, at int) string {
	var runes []rune
	for ; at > 0; at = states[at].parent {
		runes = append(runes, states[at].read)
	}
	slices.Reverse(runes)
	return string(runes)
}
