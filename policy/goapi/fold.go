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
				into.touches = append(into.touches, c.touches...)
			}
		}
	}
	d.changes = slices.DeleteFunc(d.changes, func(c *change) bool { return folded[c] })
}

// dropEchoes drops a promoted member's change where the type that declares it reports the same.
// A field that breaks stays, since users select it as the outer type's own.
func (d *Diff) dropEchoes() {
	type event struct {
		member types.Object
		lost   bool
	}
	eventOf := func(c *change) event {
		switch member := cmp.Or(c.old, c.new).(type) {
		case *types.Func:
			return event{member.Origin(), c.new == nil}
		case *types.Var:
			return event{member.Origin(), c.new == nil}
		}
		return event{}
	}
	declared := map[event]*change{}
	for _, c := range d.changes {
		if e := eventOf(c); c.owner != nil && e.member != nil && !c.promoted() {
			declared[e] = c
		}
	}
	d.changes = slices.DeleteFunc(d.changes, func(c *change) bool {
		origin := declared[eventOf(c)]
		if origin == nil || !c.promoted() || c.Verdict == policy.Breaking && (origin.Verdict != policy.Breaking || kind(cmp.Or(c.old, c.new)) == "field") {
			return false
		}
		origin.echoes = append(origin.echoes, c.owner)
		return true
	})
}

// promoted reports whether a change is to a member that its owner does not declare.
func (c *change) promoted() bool {
	from := receiver(cmp.Or(c.old, c.new))
	return c.embedded != "" || from != nil && from != c.owner.old.Obj() && from != nameOf(c.owner.new)
}

// summarise makes the first of the changes stand for all.
func summarise(changes []*change) {
	verbs := map[string]string{ruleRemoved: "loses", ruleChanged: "changes", ruleWidened: "changes", ruleAdded: "gains", ruleGrown: "now requires"}
	names := map[string][]string{}
	for _, c := range changes {
		names[verbs[c.Rule]] = append(names[verbs[c.Rule]], cmp.Or(c.old, c.new).Name())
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
	c.old, c.new = nil, nil
}
