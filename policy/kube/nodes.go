package kube

import "text/template/parse"

const capabilities = "Capabilities"

// words returns the fields, variables, strings and template names in a node and below it.
func words(node parse.Node) map[string]bool {
	found := map[string]bool{}
	add := func(words ...string) {
		for _, word := range words {
			found[word] = true
		}
	}
	visit(node, func(node parse.Node) {
		switch n := node.(type) {
		case *parse.FieldNode:
			add(n.Ident...)
		case *parse.VariableNode:
			add(n.Ident...)
		case *parse.ChainNode:
			add(n.Field...)
		case *parse.StringNode:
			add(n.Text)
		case *parse.TemplateNode:
			add(n.Name)
		}
	})
	return found
}

// branchOf returns nil for a node that is no if, with or range.
func branchOf(node parse.Node) *parse.BranchNode {
	switch n := node.(type) {
	case *parse.IfNode:
		return &n.BranchNode
	case *parse.WithNode:
		return &n.BranchNode
	case *parse.RangeNode:
		return &n.BranchNode
	}
	return nil
}

// visit calls f for a node and all below it.
func visit(node parse.Node, f func(parse.Node)) {
	f(node)
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		children = n.Nodes
	case *parse.ActionNode:
		children = append(children, n.Pipe)
	case *parse.ChainNode:
		children = append(children, n.Node)
	case *parse.CommandNode:
		children = n.Args
	case *parse.PipeNode:
		for _, command := range n.Cmds {
			children = append(children, command)
		}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			children = append(children, n.Pipe)
		}
	}
	if branch := branchOf(node); branch != nil {
		if children = append(children, branch.Pipe, branch.List); branch.ElseList != nil {
			children = append(children, branch.ElseList)
		}
	}
	for _, child := range children {
		visit(child, f)
	}
}
