package goapi

import (
	"go/types"

	"github.com/dovetail-release/dovetail/policy"
)

// contract returns an upstream interface as a provider's program has it, or nil.
func (p *program) contract(name *types.TypeName) *types.Interface {
	if name == nil || name.Pkg() == nil || p.packages[name.Pkg().Path()] == nil {
		return nil
	}
	holder, err := p.check(p.packages[name.Pkg().Path()])
	if err != nil || holder.Scope().Lookup(name.Name()) == nil {
		return nil
	}
	return interfaceOf(holder.Scope().Lookup(name.Name()).Type())
}

// concreteTypes returns the types of a unit that can implement an interface.
func concreteTypes(u unit) []types.Object {
	var objects []types.Object
	for _, name := range u.types.Scope().Names() {
		if object, ok := u.types.Scope().Lookup(name).(*types.TypeName); ok && !object.IsAlias() && !types.IsInterface(object.Type()) {
			objects = append(objects, object)
		}
	}
	return objects
}

func (s *survey) findImplementers(p *program, u unit) {
	for _, c := range s.changes {
		if c.owner == nil || c.Verdict == policy.Feature || c.Rule == ruleRemoved && c.next == nil {
			continue
		}
		contract := p.contract(c.owner.old.Obj())
		if contract == nil || contract.NumMethods() == 0 {
			continue
		}
		for _, object := range concreteTypes(u) {
			if implements(object.Type(), contract) {
				s.implementers[fullName(object)] = append(s.implementers[fullName(object)], c)
			}
		}
	}
}

// confirmImplementers records those that the new interface leaves behind, at the method to change or else at the type.
func (s *survey) confirmImplementers(p *program, u unit) {
	for _, object := range concreteTypes(u) {
		for _, c := range s.implementers[fullName(object)] {
			contract := p.contract(nameOf(c.owner.next))
			if contract == nil || implements(object.Type(), contract) {
				continue
			}
			pos := object.Pos()
			if c.next != nil && kind(c.next) == "method" {
				has, _, _ := types.LookupFieldOrMethod(object.Type(), true, nil, c.next.Name())
				wants, _, _ := types.LookupFieldOrMethod(contract, false, nil, c.next.Name())
				if has != nil && wants != nil && types.Identical(has.Type(), wants.Type()) {
					continue
				}
				if has != nil && has.Pkg() == object.Pkg() {
					pos = has.Pos()
				}
			}
			s.record(c, pos)
		}
	}
}

// contracts returns one side's names of the interfaces that changed. A provider may implement one that it never mentions.
func (s *survey) contracts(side func(*pair) *types.TypeName) []*types.TypeName {
	var names []*types.TypeName
	for _, p := range s.order {
		if name := side(p); p.broken && types.IsInterface(p.old) && name != nil && name.Pkg() != nil {
			names = append(names, name)
		}
	}
	return names
}
