package cases

import (
	"encoding/xml"
	"strings"
)

type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
	}
	junitReport struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Failure *junitFailure `xml:"failure"`
	}
	junitFailure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit returns a report with a suite for each file.
func JUnit(results []Report) ([]byte, error) {
	report := junitReport{junitCounts: junitCounts{Tests: len(results)}}
	var suite *junitSuite
	for _, r := range results {
		if suite == nil || suite.Name != r.File() {
			suite = &junitSuite{Name: r.File()}
			report.Suites = append(report.Suites, suite)
		}
		test := junitCase{Name: r.Name, Class: r.File()}
		suite.Tests++
		if r.Failure != nil {
			first, _, _ := strings.Cut(r.Failure.Error(), "\n")
			if first == "--- expected" {
				first = "the result differs"
			}
			test.Failure = &junitFailure{Message: first, Text: r.Failure.Error()}
			suite.Failures++
			report.Failures++
		}
		suite.Cases = append(suite.Cases, test)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}
