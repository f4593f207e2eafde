// Package printers has one result, and ways in which a later release might change it.
package printers

import "github.com/interlock-mq/interlock/cmd/interlock/internal/console"

func show[Result any]() { _ = console.Print(nil, *new(Result), nil) }

type result struct {
	Name string `json:"name"`
}

func original() { show[result]() }

func listed() { show[[]result]() }

func renamed() {
	show[struct {
		Name string `json:"title"`
	}]()
}

func retyped() {
	show[struct {
		Name int `json:"name"`
	}]()
}

func optional() {
	show[struct {
		Name string `json:"name,omitempty"`
	}]()
}

func nullable() {
	show[struct {
		Name *string `json:"name"`
	}]()
}

func grown() {
	show[struct {
		result
		Size int `json:"size"`
	}]()
}
