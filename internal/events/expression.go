package events

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// The limits on one expression. They count work and not time, so that a record
// gets the same answer on every machine, and when it is read again.
const (
	maxExpressionBytes = 4096
	maxNodes           = 500
	maxSteps           = 100_000  // for one record: see expression.spend
	maxMemory          = MaxBytes // elements and bytes made for one record
)

// An expression is a compiled --compute. Each path in it has become a variable
// that is filled from a slot, so that nothing else of a record need be decoded.
type expression struct {
	meaning string // the source, with even spacing and quotes
	program *vm.Program
	inputs  []input
	env     map[string]any
	machine vm.VM
	steps   int // left for this record
}

type input struct {
	variable string
	slot     int
}

// spendName is no name that an expression could use.
const spendName = "spend steps"

func compile(source string, slotOf func(keys []string) int) (*expression, error) {
	e := &expression{env: map[string]any{}, machine: vm.VM{MemoryBudget: maxMemory}}
	if err := e.compile(source, slotOf); err != nil {
		return nil, fmt.Errorf("the expression `%.200s` cannot be used: %s", source, firstLine(err))
	}
	return e, nil
}

func (e *expression) compile(source string, slotOf func(keys []string) int) error {
	if len(source) > maxExpressionBytes {
		return fmt.Errorf("it is longer than %d bytes", maxExpressionBytes)
	}
	config := conf.CreateNew()
	options := []expr.Option{expr.Env(e.env), expr.AllowUndefinedVariables(), expr.MaxNodes(maxNodes), expr.Function(spendName, e.spend)}
	for name, function := range functions {
		options = append(options, expr.Function(name, function))
	}
	for _, option := range options {
		option(config)
	}
	tree, err := parser.ParseWithConfig(source, config)
	if err != nil {
		return err
	}
	e.meaning = tree.Node.String()
	if err := checkCalls(tree.Node); err != nil {
		return err
	}
	if err := e.bindPaths(&tree.Node, slotOf); err != nil {
		return err
	}
	meter(&tree.Node)
	if _, err := checker.Check(tree, config); err != nil {
		return err
	}
	e.program, err = compiler.Compile(tree, config)
	return err
}

// walk visits the nodes of a tree, children first.
type walk func(*ast.Node)

func (w walk) Visit(node *ast.Node) { w(node) }

// checkCalls refuses what could give one record two answers, or escape the limits.
func checkCalls(root ast.Node) (err error) {
	ast.Walk(&root, walk(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.BuiltinNode:
			if why, refused := refusedFunctions[n.Name]; refused {
				err = fmt.Errorf("%s() %s", n.Name, why)
			}
		case *ast.BinaryNode:
			if _, literal := n.Right.(*ast.StringNode); n.Operator == "matches" && !literal {
				err = errors.New("the pattern after matches must be written out")
			}
		case *ast.CallNode:
			name := n.Callee.String()
			if member, isMethod := n.Callee.(*ast.MemberNode); isMethod {
				if name = strings.Trim(member.Property.String(), `"`); !slices.Contains(methods, name) {
					err = fmt.Errorf("there is no method %s: times and durations have %s", name, strings.Join(methods, ", "))
				}
			} else if functions[name] == nil {
				err = fmt.Errorf("there is no function %s", name)
			}
		}
	}))
	return err
}

// bindPaths replaces each chain such as bets[0].game with one variable. So a key
// that is missing anywhere on the way gives nil, as it does in --field.
func (e *expression) bindPaths(root *ast.Node, slotOf func(keys []string) int) (err error) {
	notPaths := declaredNames(*root)
	paths := map[ast.Node][]string{}
	ast.Walk(root, walk(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.IdentifierNode:
			if n.Value == "$env" {
				paths[n] = nil
			} else if !notPaths[n] {
				paths[n] = []string{n.Value}
			}
		case *ast.MemberNode:
			keys, isPath := paths[n.Node]
			if key, literal := literalKey(n.Property); isPath && literal && !n.Method {
				delete(paths, n.Node)
				paths[n] = append(keys, key)
			}
		}
	}))
	ast.Walk(root, walk(func(node *ast.Node) {
		keys, isPath := paths[*node]
		if isPath && len(keys) == 0 {
			err = errors.New(`$env needs a key that is written out, as in $env["game id"]`)
		} else if isPath {
			slot := slotOf(keys)
			in := input{"path " + strconv.Itoa(slot), slot}
			if !slices.Contains(e.inputs, in) {
				e.inputs = append(e.inputs, in)
			}
			ast.Patch(node, &ast.IdentifierNode{Value: in.variable})
		}
	}))
	return err
}

// declaredNames returns the identifiers that name a function, or a variable of a let.
func declaredNames(root ast.Node) map[ast.Node]bool {
	declared := map[ast.Node]bool{}
	ast.Walk(&root, walk(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.CallNode:
			declared[n.Callee] = true
		case *ast.VariableDeclaratorNode:
			ast.Walk(&n.Expr, walk(func(inner *ast.Node) {
				if name, ok := (*inner).(*ast.IdentifierNode); ok && name.Value == n.Name {
					declared[name] = true
				}
			}))
		}
	}))
	return declared
}

func literalKey(property ast.Node) (key string, literal bool) {
	switch p := property.(type) {
	case *ast.StringNode:
		return p.Value, true
	case *ast.IntegerNode:
		return strconv.Itoa(p.Value), true
	case *ast.UnaryNode:
		if index, ok := p.Node.(*ast.IntegerNode); ok && p.Operator == "-" {
			return strconv.Itoa(-index.Value), true
		}
	}
	return "", false
}

// meter has an expression that can repeat work, by a loop or a let, pay for each turn
// of a loop and each value that it reads. Any other does each of its operations once.
func meter(root *ast.Node) {
	repeats, callees := false, map[ast.Node]bool{}
	ast.Walk(root, walk(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.PredicateNode, *ast.VariableDeclaratorNode:
			repeats = true
		case *ast.CallNode:
			callees[n.Callee] = true
		}
	}))
	if !repeats {
		return
	}
	pay := func(node *ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: spendName}, Arguments: []ast.Node{*node}})
	}
	ast.Walk(root, walk(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.PredicateNode:
			pay(&n.Node)
		case *ast.IdentifierNode, *ast.PointerNode:
			if !callees[n] {
				pay(node)
			}
		}
	}))
}

var errTooLong = fmt.Errorf("it takes more than %d steps", maxSteps)

// spend returns its argument, and takes a step for each value in it and for every 16 bytes of text.
func (e *expression) spend(args ...any) (any, error) {
	if e.weigh(args[0]); e.steps < 0 {
		return nil, errTooLong
	}
	return args[0], nil
}

func (e *expression) weigh(value any) {
	if e.steps--; e.steps < 0 {
		return
	}
	switch v := value.(type) {
	case string:
		e.steps -= len(v) / 16
	case []int:
		e.steps -= len(v)
	case []string:
		for _, item := range v {
			e.steps -= 1 + len(item)/16
		}
	case []any:
		for _, item := range v {
			e.weigh(item)
		}
	case map[string]any:
		for _, item := range v {
			e.weigh(item)
		}
	}
}

func (e *expression) run(values []Value) (result any, err error) {
	for _, in := range e.inputs {
		if e.env[in.variable], err = values[in.slot].operand(); err != nil {
			return nil, fmt.Errorf("cannot be computed: %w", err)
		}
	}
	e.steps = maxSteps
	if result, err = e.machine.Run(e.program, e.env); err != nil {
		return nil, fmt.Errorf("cannot be computed: %.200s", firstLine(err))
	}
	return result, nil
}

// firstLine leaves out the copy of the source that expr draws under its errors.
func firstLine(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Sprintf("%s (at character %d)", located.Message, located.From+1)
	}
	return err.Error()
}
