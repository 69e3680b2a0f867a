package render

import (
	_ "embed"
	"sync"

	"github.com/injector/injector/internal/render/value"
)

// builtInFile is what errors call the helpers that are built in.
const builtInFile = "(built-in helpers)"

//go:embed builtin.tpl
var builtInText string

// BuiltIn returns the program that every other starts from. A user's define replaces one of the same name.
var BuiltIn = sync.OnceValue(func() *Program {
	line := func(index int) value.Place { return value.Place{File: builtInFile, Line: index + 1} }
	helpers, errs := new(Program).With(Source{Text: builtInText, Line: line})
	if len(errs) > 0 {
		panic("render: " + errs[0].Error())
	}
	return helpers
})
