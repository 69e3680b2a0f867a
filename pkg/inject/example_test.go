package inject_test

import (
	"context"
	"fmt"
	"log"

	"github.com/injector/injector/pkg/inject"
	"github.com/injector/injector/pkg/templates"
)

func ExampleInjector_Inject() {
	loaded, err := templates.Load([]templates.File{{
		Name: "zone.yaml", Text: []byte(`template: "appContainers: [{env: [{name: TZ, value: UTC}]}]"`),
	}})
	if err != nil {
		log.Fatal(err)
	}
	object, err := inject.Parse([]byte(`{"spec":{"containers":[{"name":"app","image":"app:1"}]}}`))
	if err != nil {
		log.Fatal(err)
	}
	injector := inject.Injector{Templates: loaded}
	for range 2 {
		result := injector.Inject(context.Background(), inject.Request{Object: object, Kind: "Pod", Operation: "CREATE"})
		fmt.Printf("%s: %s\n", result.Decisions[0].Outcome, object.Get("spec").JSON())
	}
	// Output:
	// applied: {"containers":[{"name":"app","image":"app:1","env":[{"name":"TZ","value":"UTC"}]}]}
	// unchanged: {"containers":[{"name":"app","image":"app:1","env":[{"name":"TZ","value":"UTC"}]}]}
}
