package goapi

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/dovetail-release/dovetail/policy"
)

// fold leaves one finding for each real change, where embedding repeats it.
func (d *Diff) fold() {
	d.dropEchoes()
	type group struct {
		owner    *pair
		source   string
		breaking bool
	}
	groups := map[group][]*change{}
	direct := map[string]*change{}
	for _, c := range d.changes {
		if c.via == "" {
			direct[c.Subject] = c
			continue
		}
		key := group{c.owner, cmp.Or(c.embedded, c.via), c.Verdict == policy.Breaking}
		groups[key] = append(groups[key], c)
	}
	folded := map[*change]bool{}
	for key, changes := range groups {
		into := changes[0]
		if field := direct[key.owner.subject+"."+into.embedded]; field != nil && (field.Verdict == policy.Breaking || !key.breaking) {
			// The embedded field itself came, went or changed, which explains its members.
			into = field
		} else if len(changes) > 1 {
			summarise(changes)
		} else {
			into.Detail += ", through " + into.via
		}
		for _, c := range changes {
			if folded[c] = c != into; c != into && key.breaking {
				into.touches, into.echoes = append(into.touches, c.touches...), append(into.echoes, c.echoes...)
			}
		}
	}
	d.changes = slices.DeleteFunc(d.changes, func(c *change) bool { return folded[c] })
}

// dropEchoes drops a promoted member's change where the type that it comes from reports the same.
// A field that breaks stays, since users select it as the outer type's own.
func (d *Diff) dropEchoes() {
	type event struct {
		in     *types.TypeName
		member string
		rule   string
	}
	eventOf := func(c *change, in *types.TypeName) event {
		return event{in, cmp.Or(c.old, c.next).Name(), strings.Replace(c.Rule, ruleGrown, ruleAdded, 1)}
	}
	reported := map[event]*change{}
	for _, c := range d.changes {
		if c.toMember() {
			reported[eventOf(c, c.owner.old.Obj())], reported[eventOf(c, nameOf(c.owner.next))] = c, c
		}
	}
	d.changes = slices.DeleteFunc(d.changes, func(c *change) bool {
		if !c.toMember() {
			return false
		}
		for _, source := range []*types.TypeName{receiver(cmp.Or(c.old, c.next)), c.from} {
			origin := reported[eventOf(c, source)]
			if source == nil || origin == nil || origin == c {
				continue
			}
			if c.Verdict == policy.Feature || origin.Verdict == policy.Breaking && kind(cmp.Or(c.old, c.next)) == "method" {
				origin.echoes = append(origin.echoes, c.owner)
				return true
			}
		}
		return false
	})
}

func (c *change) toMember() bool { return c.owner != nil && c.Subject != c.owner.subject }

// summarise makes the first of the changes stand for all.
func summarise(changes []*change) {
	verbs := map[string]string{ruleRemoved: "loses", ruleChanged: "changes", ruleWidened: "changes", ruleAdded: "gains", ruleGrown: "now requires"}
	names := map[string][]string{}
	for _, c := range changes {
		names[verbs[c.Rule]] = append(names[verbs[c.Rule]], cmp.Or(c.old, c.next).Name())
	}
	var parts []string
	for _, verb := range sortedKeys(names) {
		const most = 5
		list := names[verb]
		if len(list) > most {
			list = append(list[:most-1:most-1], fmt.Sprintf("and %d more", len(list)-most+1))
		}
		parts = append(parts, verb+" "+strings.Join(list, ", "))
	}
	c := changes[0]
	if c.Subject = c.owner.subject; token.IsExported(c.embedded) {
		c.Subject += "." + c.embedded
	}
	if c.Verdict == policy.Breaking {
		c.Rule = rulePromoted
	}
	c.Detail, c.Before, c.After = fmt.Sprintf("through %s, %s", c.via, strings.Join(parts, "; ")), "", ""
	c.old, c.next = nil, nil
}
