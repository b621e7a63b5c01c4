package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
)

// An automaton runs one compiled pattern on all of its paths at once.
type automaton struct {
	*syntax.Prog
	anchored bool
	// visited holds, for each instruction, the round in which it was last followed.
	visited []int
	round   int
	work    *int
}

// threads are the instructions that wait for the next rune, unless the pattern has matched already.
type threads struct {
	waiting []uint32
	matched bool
}

func compile(expression string, work *int) (*automaton, error) {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	prog, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	anchored := prog.StartCond()&syntax.EmptyBeginText != 0
	return &automaton{Prog: prog, anchored: anchored, visited: make([]int, len(prog.Inst)), work: work}, nil
}

// step moves over the gap between two runes, and then over the second. The ends of the string are -1.
func (a *automaton) step(from threads, last, next rune) (to threads) {
	if from.matched {
		return from
	}
	a.round++
	gap := syntax.EmptyOpContext(last, next)
	// A match may start at any position.
	stack := append(slices.Clone(from.waiting), uint32(a.Start))
	for ; len(stack) > 0; *a.work++ {
		pc := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; a.visited[pc] == a.round {
			continue
		}
		a.visited[pc] = a.round
		switch inst := &a.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return threads{matched: true}
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^gap == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if next >= 0 && inst.MatchRune(next) {
				to.waiting = append(to.waiting, inst.Out)
			}
		}
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	return to
}

// stuck reports whether the pattern can no longer match, once a rune has been read.
func (a *automaton) stuck(t threads) bool { return a.anchored && !t.matched && len(t.waiting) == 0 }

func (t threads) appendKey(key []byte) []byte {
	if t.matched {
		return append(key, 0)
	}
	key = binary.AppendUvarint(key, uint64(len(t.waiting))+1)
	for _, pc := range t.waiting {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	return key
}

// kind stands for all runes that \b, ^ and $ treat alike.
func kind(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}

// readable lists the characters that a counterexample prefers, the best first.
const readable = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-._/:"

// alphabet returns one rune for each class of runes that no automaton tells apart.
func alphabet(automata []*automaton) []rune {
	const afterSurrogates = 0xE000
	edges := []rune{0, '\n', '\n' + 1, ' ', '!', 'é', afterSurrogates}
	var tests []*syntax.Inst
	distinct := map[string]bool{}
	for _, a := range automata {
		for i := range a.Inst {
			inst := &a.Inst[i]
			if len(inst.Rune) == 0 {
				continue
			}
			// A counted repeat compiles to many copies of one test.
			if key := string(append([]rune{rune(inst.Arg)}, inst.Rune...)); !distinct[key] || slices.ContainsFunc(inst.Rune, surrogate) {
				distinct[key], tests, edges = true, append(tests, inst), append(edges, edgesOf(inst)...)
			}
		}
	}
	slices.Sort(edges)
	edges = slices.DeleteFunc(slices.Compact(edges), func(r rune) bool { return r > unicode.MaxRune || surrogate(r) })
	unprintable := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	var letters []rune
	classes := map[string]bool{}
	for _, r := range slices.Concat([]rune(readable), slices.DeleteFunc(slices.Clone(edges), unprintable), []rune{' '}, edges) {
		class := []byte{byte(kind(r))}
		for i, test := range tests {
			if test.MatchRune(r) {
				class = binary.AppendUvarint(class, uint64(i))
			}
		}
		if !classes[string(class)] {
			classes[string(class)], letters = true, append(letters, r)
		}
	}
	return letters
}

func surrogate(r rune) bool { return unicode.Is(unicode.Cs, r) }

// edgesOf returns the runes at which the answer of a test may change.
func edgesOf(inst *syntax.Inst) (edges []rune) {
	// The characters next to the word characters are edges for \b.
	edges = []rune{'9' + 1, 'Z' + 1, '_' + 1, 'z' + 1}
	if len(inst.Rune) > 1 {
		for i, r := range inst.Rune {
			edges = append(edges, r+rune(i%2))
		}
		return edges
	}
	for r := unicode.SimpleFold(inst.Rune[0]); ; r = unicode.SimpleFold(r) {
		if edges = append(edges, r, r+1); r == inst.Rune[0] {
			return edges
		}
	}
}
