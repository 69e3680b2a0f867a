package value

import (
	"strings"
)

// Helm reads a values file as YAML 1.1 and writes it out again, so a few unquoted
// scalars mean something else from there than from a template's own file. Reading
// them as Helm does would change the pods and hashes of stored templates.

// HelmDifferences returns the scalars within a node that Helm would give another meaning.
func HelmDifferences(n *Node) []*Error {
	if n == nil {
		return nil
	}
	var found []*Error
	for i, item := range n.Items {
		found = append(found, HelmDifferences(item)...)
		if item.Kind != ScalarNode || item.Style != Plain {
			continue
		}
		isKey := n.Kind == MapNode && i%2 == 0
		if cause := helmDifference(item.Text, isKey); cause != "" {
			found = append(found, &Error{Line: item.Line, Cause: cause})
		}
	}
	return found
}

func helmDifference(text string, isKey bool) string {
	value := plain(text)
	truth, isWord := Bool(text)
	lower := strings.ToLower(text)
	isWord = isWord && (text[1:] == lower[1:] || text == strings.ToUpper(text)) // no, No and NO, but not nO
	inHelm, _ := Text(Unspelled(value))
	if isWord {
		inHelm, _ = Text(truth)
	}
	_, isFraction := Unspelled(value).(float64)
	switch {
	case inHelm == text:
		return ""
	case isKey:
		return "the key " + text + " becomes " + inHelm + " in Helm values; put it in quotes"
	case isWord && Describe(value) == "text":
		return text + " is text here, which if takes for true, but the boolean " + inHelm + " in Helm values; write " + inHelm + ", or put it in quotes"
	case inHelm == "0" || inHelm == "-0":
		return text + " keeps its spelling here, so if takes it for true, but is 0 in Helm values, and false; write 0, or put it in quotes"
	case isFraction:
		return text + " prints as it is written here, but as " + inHelm + " from Helm values; write " + inHelm + ", or put it in quotes"
	}
	return ""
}
