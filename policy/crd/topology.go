package crd

import (
	"cmp"
	"slices"

	"github.com/dovetail-release/dovetail/policy/crd/internal/rule"
)

// topology compares how lists and maps are merged, which for a list also says what counts as a duplicate.
func (f field) topology() {
	was, is := cmp.Or(f.was.ListType, "atomic"), cmp.Or(f.is.ListType, "atomic")
	wasKeys, isKeys := f.was.ListMapKeys, f.is.ListMapKeys
	switch {
	case was != is && is == "atomic":
		f.report(madeAtomic, "the list was a %s and is now atomic, so server-side apply replaces it whole", was)
	case was != is:
		f.breaks(listTypeNarrowed, f.duplicates(), "the list is now a %s, which refuses duplicates and merges differently", is)
	case len(minus(wasKeys, isKeys))+len(minus(isKeys, wasKeys)) > 0:
		show(f.breaks(listKeysChanged, f.duplicates(), "the keys of the list change"), wasKeys, isKeys)
	case f.was.ListType != f.is.ListType:
		f.report(spelledOut, "the list is atomic, as it was by default")
	}
	switch was, is := cmp.Or(f.was.MapType, "granular"), cmp.Or(f.is.MapType, "granular"); {
	case was != is && is == "atomic":
		f.report(madeAtomic, "the map is now atomic, so server-side apply replaces it whole")
	case was != is:
		f.report(madeGranular, "the map is no longer atomic, so server-side apply merges it by key")
	case f.was.MapType != f.is.MapType:
		f.report(spelledOut, "the map is granular, as it was by default")
	}
}

// duplicates asks for a list with two items that the new schema takes for one.
func (f field) duplicates() probe {
	p := probe{keyword: "x-kubernetes-list-type", hints: rule.Hints{}}
	was, _ := f.nodes()
	if f.inStatus() || was == nil || was.Items == nil {
		return p
	}
	for _, name := range slices.Concat(f.was.ListMapKeys, f.is.ListMapKeys) {
		p.hints.Add(name)
	}
	if f.was.ListType == "set" {
		p.hints = everyField(was.Items)
	}
	item := f.maker.Smallest(was.Items)
	p.seeds = []any{f.maker.Resize(was, []any{item, item}, int(*cmp.Or(was.MinItems, new(int64))))}
	return p
}
