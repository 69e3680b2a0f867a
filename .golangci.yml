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
          files: ["**/pkg/{templates,inject,policy,manifest}/**", "**/internal/{jsontree,message,podspec,validity,render,merge,drift,staging}/**", "!$test"]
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
        product:
          files: ["**/pkg/**", "**/internal/**", "**/cmd/**", "!**/internal/testbed/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/testbed, desc: the test bed is no part of the product}

        # The layers of docs/architecture.md. Each rule keeps one layer from being imported by those before it.
        before-podspec:
          files:
            - "**/internal/{jsontree,message}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/podspec, desc: &later it is in a later layer}
        before-validity:
          files:
            - "**/internal/{jsontree,message,podspec}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/validity, desc: *later}
        before-render:
          files:
            - "**/internal/{jsontree,message,podspec,validity}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/render, desc: *later}
        before-merge:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/merge, desc: *later}
        before-api:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/pkg/manifest, desc: *later}
            - {pkg: github.com/injector/injector/pkg/templates, desc: *later}
            - {pkg: github.com/injector/injector/pkg/inject, desc: *later}
            - {pkg: github.com/injector/injector/pkg/policy, desc: *later}
        before-authoring:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge}/**"
            - "**/pkg/{manifest,templates,inject,policy}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/source, desc: *later}
            - {pkg: github.com/injector/injector/internal/settings, desc: *later}
            - {pkg: github.com/injector/injector/internal/lint, desc: *later}
            - {pkg: github.com/injector/injector/internal/cases, desc: *later}
        before-judges:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge,source,settings,lint,cases}/**"
            - "**/pkg/{manifest,templates,inject,policy}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/drift, desc: *later}
            - {pkg: github.com/injector/injector/internal/staging, desc: *later}
        before-server:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge,source,settings,lint,cases,drift,staging}/**"
            - "**/pkg/{manifest,templates,inject,policy}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/watch, desc: *later}
            - {pkg: github.com/injector/injector/internal/certs, desc: *later}
            - {pkg: github.com/injector/injector/internal/registry, desc: *later}
            - {pkg: github.com/injector/injector/internal/webhook, desc: *later}
            - {pkg: github.com/injector/injector/internal/server, desc: *later}
        before-fleet:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge,source,settings,lint,cases,drift,staging,watch,certs,registry,webhook,server}/**"
            - "**/pkg/{manifest,templates,inject,policy}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/cluster, desc: *later}
            - {pkg: github.com/injector/injector/pkg/fleet, desc: *later}
        before-commands:
          files:
            - "**/internal/{jsontree,message,podspec,validity,render,merge,source,settings,lint,cases,drift,staging,watch,certs,registry,webhook,server,cluster}/**"
            - "**/pkg/{manifest,templates,inject,policy,fleet}/**"
            - "!$test"
          list-mode: lax
          deny:
            - {pkg: github.com/injector/injector/internal/explain, desc: *later}
            - {pkg: github.com/injector/injector/internal/doctor, desc: *later}
            - {pkg: github.com/injector/injector/internal/controller, desc: *later}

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
        path-except: ^(pkg/(templates|inject|policy|manifest)|internal/(jsontree|message|podspec|validity|render|merge|drift|staging))/
      - linters: [forbidigo]
        text: a pure package
        path: _test\.go$
