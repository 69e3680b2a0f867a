version: "2"

run:
  build-tags: [node]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/injector/injector]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  settings:
    exhaustive:
      default-signifies-exhaustive: true
      package-scope-only: true
      ignore-enum-types: ^(reflect|go\.yaml\.in|k8s\.io|github\.com/go-json-experiment|encoding|text/template)
    nolintlint:
      require-explanation: true
      require-specific: true

    # Who may import what. In each rule the longest prefix that matches decides.
    depguard:
      rules:
        everywhere:
          list-mode: lax
          deny:
            - {pkg: unsafe, desc: the project has no unsafe code}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against internal/testbed/controlplane}
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: test against internal/testbed/controlplane}
        pure:
          files: ["**/pkg/{templates,inject,policy,manifest}/**", "**/internal/{core,jsontree}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: k8s.io/client-go, desc: a pure package has no client}
            - {pkg: k8s.io/cli-runtime, desc: a pure package has no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package has no client}
            - {pkg: net/http, desc: a pure package has no client}
            - {pkg: os, desc: a pure package reads no files and no environment}
            - {pkg: log, desc: a pure package returns data for its caller to log}
            - {pkg: k8s.io/klog, desc: a pure package returns data for its caller to log}
            - {pkg: github.com/go-logr, desc: a pure package returns data for its caller to log}
            - {pkg: github.com/prometheus, desc: a pure package returns data for its caller to count}
            - {pkg: k8s.io/utils/clock, desc: a pure package has no clock}
        core:
          files: ["**/internal/{core,jsontree}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/, desc: "the lowest floor imports only itself"}
          allow:
            - github.com/injector/injector/internal/core/
            - github.com/injector/injector/internal/jsontree
        decisions:
          files: ["**/pkg/{templates,inject,policy,manifest}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/, desc: "a pure package imports only internal/core and other pure packages"}
          allow:
            - github.com/injector/injector/internal/core/
            - github.com/injector/injector/internal/jsontree
            - github.com/injector/injector/pkg/inject
            - github.com/injector/injector/pkg/manifest
            - github.com/injector/injector/pkg/templates
        product:
          files: ["**/pkg/**", "**/internal/app/**", "**/cmd/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/testbed, desc: "the test bed is no part of the product"}

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)|context\.With(Timeout|Deadline)(Cause)?|v1\.Now(Micro)?)$
          msg: a pure package has no clock
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: a pure package returns data for its caller to show
        - pattern: ^testing\.(T|TB|common)\.Skip(f|Now)?$
          msg: a test that cannot run must fail

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        text: a pure package
        path-except: ^(pkg/(templates|inject|policy|manifest)|internal/(core|jsontree))/
      - linters: [forbidigo]
        text: a pure package
        path: _test\.go$
