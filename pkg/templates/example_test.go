package templates_test

import (
	"context"
	"fmt"
	"log"

	"github.com/injector/injector/pkg/templates"
)

func ExampleTemplate_Render() {
	set, err := templates.Load([]templates.File{{Name: "note.yaml", Text: []byte(`
params: {text: {}}
template: |
  metadata:
    annotations:
      note: {{ .Params.text }}
`)}})
	if err != nil {
		log.Fatal(err)
	}
	rendered, err := set.Get("note").Render(context.Background(), templates.Input{
		Settings: []templates.Setting{{Name: "text", Value: "x\nspec: {hostPID: true}"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", rendered.Body.JSON())
	// Output: {"metadata":{"annotations":{"note":"x\nspec: {hostPID: true}"}}}
}
