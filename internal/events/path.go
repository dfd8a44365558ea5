package events

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The first keys of the paths that lead into a Kafka record's other parts.
const (
	KeyPath     = "$key"
	HeadersPath = "$headers"
	TopicPath   = "$topic"
)

// A Node is one step on the way to values that an Extractor wants: a key of an
// object, or an index of an array. A format reads only what has a node.
type Node struct {
	Key      string
	Children []*Node

	slots   []int // where this node's own value goes
	whole   bool  // an expression reads it, so an object or an array is kept too
	index   int   // Key as a number, if isIndex; a negative one counts from the end
	isIndex bool
	fromEnd bool // a child has a negative index
}

// Wanted reports whether the node's own value is read, and not only parts of it.
func (n *Node) Wanted() bool { return len(n.slots) > 0 }

// Child returns the child with that key, or nil.
func (n *Node) Child(key string) *Node {
	for _, c := range n.Children {
		if c.Key == key {
			return c
		}
	}
	return nil
}

// at reports whether the node is element i of an array of that length.
func (n *Node) at(i, length int) bool {
	return n.isIndex && (n.index == i || n.index < 0 && n.index+length == i)
}

func (n *Node) grow(key string) *Node {
	c := n.Child(key)
	if c == nil {
		index, err := strconv.Atoi(key)
		c = &Node{Key: key, index: index, isIndex: err == nil}
		n.Children, n.fromEnd = append(n.Children, c), n.fromEnd || c.isIndex && index < 0
	}
	return c
}

var firstIndex = regexp.MustCompile(`^([^.[]*)\[(-?\d+)\]($|[.[].*)`)

// maxIndexes bounds the readings of one path, which each index doubles.
const maxIndexes = 8

func checkPath(path string) error {
	if strings.Count(path, "[") > maxIndexes {
		return fmt.Errorf("the path %s has more than %d indexes", path, maxIndexes)
	}
	return nil
}

// add routes the value at path to slot. A key may itself hold dots or brackets, so
// "a.b" matches both {"a":{"b":1}} and {"a.b":1}, and "a[0]" both {"a":[1]} and {"a[0]":1}.
func (n *Node) add(path string, slot int) {
	if whole := n.grow(path); !slices.Contains(whole.slots, slot) {
		whole.slots = append(whole.slots, slot)
	}
	if first, rest, nested := strings.Cut(path, "."); nested {
		n.grow(first).add(rest, slot)
	}
	if parts := firstIndex.FindStringSubmatch(path); parts != nil {
		n.grow(parts[1]).add(parts[2]+parts[3], slot)
	}
}
