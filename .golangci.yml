version: "2"

run:
  relative-path-mode: gomod
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - godox
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      # Each rule bars a layer's packages from that layer and from every layer below it.
      rules:
        # Begin import order: go test . -update writes it from docs/architecture.md.
        manifest:
          files: [&manifest "${base-path}/*.go", "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook$, desc: &order see the order of packages in docs/architecture.md}
        core:
          files: [&core "${base-path}/{gate/,app/apperr/,app/fact/facttest/,app/timing/,app/safe/}*.go", *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/gate$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/apperr$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/fact/facttest$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/timing$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/safe$, desc: *order}
        analysis:
          files: [&analysis "${base-path}/{classify/,pipeline/expr/,classify/junit/,gate/completion/}*.go", *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/classify$, desc: *order}
            - {pkg: github.com/madebook/madebook/pipeline/expr$, desc: *order}
            - {pkg: github.com/madebook/madebook/classify/junit$, desc: *order}
            - {pkg: github.com/madebook/madebook/gate/completion$, desc: *order}
        commands:
          files: [&commands "${base-path}/pipeline/command/*.go", *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/pipeline/command$, desc: *order}
        definitions:
          files: [&definitions "${base-path}/pipeline/*.go", *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/pipeline$, desc: *order}
        settings:
          files: [&settings "${base-path}/{config/,testdiff/}*.go", *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/config$, desc: *order}
            - {pkg: github.com/madebook/madebook/testdiff$, desc: *order}
        facts:
          files: [&facts "${base-path}/{app/fact/,app/cache/,app/paging/}*.go", *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/fact$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/cache$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/paging$, desc: *order}
        queue:
          files: [&queue "${base-path}/{app/queue/,app/record/}*.go", *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/queue$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/record$, desc: *order}
        adapters:
          files: [&adapters "${base-path}/{app/decide/,app/store/,app/githost/,app/report/,app/sandbox/}*.go", *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/decide$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/store$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/githost$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/report$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/sandbox$, desc: *order}
        caching:
          files: [&caching "${base-path}/app/definitions/*.go", *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/definitions$, desc: *order}
        loading:
          files: [&loading "${base-path}/{app/loader/,app/history/,app/store/storetest/}*.go", *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/loader$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/history$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/store/storetest$, desc: *order}
        sweeping:
          files: [&sweeping "${base-path}/{app/sweep/,app/failsafe/}*.go", *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/sweep$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/failsafe$, desc: *order}
        reconciling:
          files: [&reconciling "${base-path}/app/reconcile/*.go", *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/reconcile$, desc: *order}
        services:
          files: [&services "${base-path}/{app/events/,app/missions/,app/admin/,app/audit/,app/notify/,app/impact/,app/dryrun/}*.go", *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/events$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/missions$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/admin$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/audit$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/notify$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/impact$, desc: *order}
            - {pkg: github.com/madebook/madebook/app/dryrun$, desc: *order}
        pages:
          files: [&pages "${base-path}/app/people/*.go", *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app/people$, desc: *order}
        replica:
          files: [&replica "${base-path}/{app/,handlers/wire/}*.go", *pages, *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/app$, desc: *order}
            - {pkg: github.com/madebook/madebook/handlers/wire$, desc: *order}
        admission:
          files: [&admission "${base-path}/handlers/bearer/*.go", *replica, *pages, *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/handlers/bearer$, desc: *order}
        interfaces:
          files: [&interfaces "${base-path}/{handlers/api/,handlers/mcp/,handlers/web/}*.go", *admission, *replica, *pages, *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/handlers/api$, desc: *order}
            - {pkg: github.com/madebook/madebook/handlers/mcp$, desc: *order}
            - {pkg: github.com/madebook/madebook/handlers/web$, desc: *order}
        routes:
          files: [&routes "${base-path}/handlers/*.go", *interfaces, *admission, *replica, *pages, *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/handlers$, desc: *order}
        programs:
          files: [&programs "${base-path}/{cmd/madebook/,handlers/servertest/,githubtest/,handlers/simulation/}*.go", *routes, *interfaces, *admission, *replica, *pages, *services, *reconciling, *sweeping, *loading, *caching, *adapters, *queue, *facts, *settings, *definitions, *commands, *analysis, *core, *manifest, "!$test"]
          deny:
            - {pkg: github.com/madebook/madebook/cmd/madebook$, desc: *order}
            - {pkg: github.com/madebook/madebook/handlers/servertest$, desc: *order}
            - {pkg: github.com/madebook/madebook/githubtest$, desc: *order}
            - {pkg: github.com/madebook/madebook/handlers/simulation$, desc: *order}
        # End import order
        pure:
          files: ["${base-path}/gate/**", "${base-path}/classify/**", "${base-path}/pipeline/**", "${base-path}/app/decide/**", "!$test"]
          deny:
            - {pkg: net/http, desc: deciding is pure}
            - {pkg: database/sql, desc: deciding is pure}
            - {pkg: os, desc: deciding is pure}

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: deciding is pure, so take the time as an argument

    gosec:
      excludes:
        - G104 # errcheck covers it
        - G115 # flags every conversion between integer types
        - G304 # the command line reads the files that its user names

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(gate|classify|pipeline|app/decide)/
      - linters: [sqlclosecheck] # these two prepare each statement once, and keep it
        path: ^app/store/(session|postgres)\.go$
      - linters: [forbidigo, gosec, bodyclose]
        path: _test\.go$

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
