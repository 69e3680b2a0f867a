package value

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// An unquoted value means what it means to Helm, but prints as it was written:
//
//	written    if takes it for    prints as
//	1.10       true               1.10
//	No         false              No
//	0.0        false              0.0
//
// The JSON of these types goes into stored hashes, so it must not change.
type (
	// Spelled is a number, other than 0, that Go would print differently, such as 1.10 or 0644.
	Spelled string
	// yesNo and onOff are the booleans yes, no, on and off.
	yesNo bool
	onOff bool
	// spelledTrue is any other word for true, such as Yes or y.
	spelledTrue string
	// spelledFalse is any other word for false or zero, such as No or 0.0. text/template takes
	// only zeros and empty things for false, so it is an empty slice with the spelling behind its end.
	spelledFalse []byte
)

func newSpelledFalse(text string) spelledFalse { return slices.Clip([]byte(text))[:0] }

func (s spelledFalse) String() string { return string(s[:cap(s)]) }

func (s spelledTrue) String() string { return string(s) }

func (b yesNo) String() string {
	if b {
		return "yes"
	}
	return "no"
}

func (b onOff) String() string {
	if b {
		return "on"
	}
	return "off"
}

// MarshalJSON keeps the spelling where JSON has it too.
func (s Spelled) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(s)) {
		return []byte(s), nil
	}
	return json.Marshal(Unspelled(s))
}

func (s spelledFalse) MarshalJSON() ([]byte, error) { return json.Marshal(s.bare()) }

// bare returns the text, or the Spelled number, that has the same spelling.
func (s spelledFalse) bare() any {
	if number(s.String()) != nil {
		return Spelled(s.String())
	}
	return s.String()
}

// IsSpelled reports whether a value is a number that keeps its spelling, and so may be octal.
func IsSpelled(value any) bool {
	if zero, isFalse := value.(spelledFalse); isFalse {
		value = zero.bare()
	}
	_, isSpelled := value.(Spelled)
	return isSpelled
}

// Unspelled returns the int or float64 of a number that keeps its spelling, and any other value as it is.
func Unspelled(value any) any {
	if !IsSpelled(value) {
		return value
	}
	text, _ := Text(value)
	return number(text)
}

// number returns nil for a text that is none.
func number(text string) any {
	if whole, err := strconv.ParseInt(text, 0, 64); err == nil {
		return int(whole)
	}
	fraction, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	return fraction
}

// plain gives unquoted YAML text, or a JSON number, its type.
func plain(text string) any {
	switch text {
	case "true", "True", "TRUE":
		return true
	case "false", "False", "FALSE":
		return false
	case "yes", "no":
		return yesNo(text == "yes")
	case "on", "off":
		return onOff(text == "on")
	case "Yes", "YES", "y", "Y", "On", "ON":
		return spelledTrue(text)
	case "No", "NO", "n", "N", "Off", "OFF":
		return newSpelledFalse(text)
	}
	amount := number(text)
	printed, _ := Text(amount)
	switch {
	case amount == nil:
		return text
	case printed == text:
		return amount
	case amount == 0 || amount == 0.0:
		return newSpelledFalse(text)
	}
	return Spelled(text)
}

// Truth returns what a boolean stands for, however it is spelled.
func Truth(value any) (truth, isBoolean bool) {
	switch v := value.(type) {
	case bool:
		return v, true
	case yesNo:
		return bool(v), true
	case onOff:
		return bool(v), true
	case spelledTrue:
		return true, true
	case spelledFalse:
		return false, !IsSpelled(v)
	}
	return false, false
}
