package charts

// These are for agreement_test.go, which is outside the package because the Go readers import it.
var (
	TryRender = tryRender
	NamedFile = namedFile
	Must      = must
	Equal     = equal[string]
)
