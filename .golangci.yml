version: "2"

run:
  build-tags: [e2e]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - modernize
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      # The status is spelled "cancelled", so no locale is enforced.
      locale: ""
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,*testing.B,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unexported-return
        - name: unreachable-code
        - name: var-naming
    # The layers. In lax mode the longest matching prefix decides, and "$" makes a match exact.
    depguard:
      rules:
        domain:
          list-mode: strict
          files: ["${base-path}/domain/**", "!$test"]
          allow: [$gostd]
        engine:
          list-mode: strict
          files: ["${base-path}/internal/engine/**", "!$test"]
          allow: [cmp, container/heap, crypto/sha256, encoding/hex, fmt, iter, math, reflect, slices, github.com/pintuan-go/pintuan/domain]
        broker:
          list-mode: lax
          files: ["${base-path}/broker/**", "!$test"]
          allow:
            - github.com/pintuan-go/pintuan/broker
            - github.com/pintuan-go/pintuan/domain
            - github.com/pintuan-go/pintuan/internal/retry
          deny:
            - {pkg: github.com/pintuan-go/pintuan, desc: broker builds on domain alone}
        storage:
          list-mode: lax
          files: ["${base-path}/{store,internal/sqldb,internal/tables,internal/ledger,internal/tablelog}/*.go", "!$test"]
          deny:
            - {pkg: github.com/pintuan-go/pintuan/consumer, desc: storage knows nothing of its callers}
            - {pkg: github.com/pintuan-go/pintuan/producer, desc: storage knows nothing of its callers}
            - {pkg: modernc.org, desc: only store/sqlite links SQLite}
        producer:
          list-mode: lax
          files: ["${base-path}/producer/**", "!$test"]
          allow:
            - github.com/pintuan-go/pintuan/broker
            - github.com/pintuan-go/pintuan/domain
            - github.com/pintuan-go/pintuan/internal/door
          deny:
            - {pkg: github.com/pintuan-go/pintuan, desc: producer builds on domain and broker alone}
        subscriber:
          list-mode: lax
          files: ["${base-path}/subscriber/**", "!$test"]
          allow:
            - github.com/pintuan-go/pintuan/broker
            - github.com/pintuan-go/pintuan/domain
            - github.com/pintuan-go/pintuan/internal/retry
          deny:
            - {pkg: github.com/pintuan-go/pintuan, desc: subscriber builds on domain and broker alone}
        examples:
          list-mode: lax
          files: ["${base-path}/examples/**"]
          deny:
            - {pkg: github.com/pintuan-go/pintuan/internal, desc: an example must work when copied to another module}
        # Also the packages that a web tier links along with producer.
        web-tier:
          list-mode: lax
          files:
            - "${base-path}/producer/**"
            - "${base-path}/subscriber/**"
            - "${base-path}/broker/*.go"
            - "${base-path}/broker/kafka/**"
            - "!$test"
          deny:
            - {pkg: gorm.io, desc: a web tier links no GORM}
            - {pkg: github.com/rabbitmq, desc: a web tier links no AMQP}
            - {pkg: github.com/pintuan-go/pintuan/broker/rabbitmq, desc: a web tier links no AMQP}
            - {pkg: go.opentelemetry.io/otel/sdk, desc: a web tier brings its own tracer}
            - {pkg: go.opentelemetry.io/otel/exporters, desc: a web tier brings its own tracer}
            - {pkg: github.com/prometheus, desc: a web tier links no Prometheus}
        consumer:
          list-mode: lax
          files: ["${base-path}/consumer/**", "!$test"]
          deny:
            - {pkg: github.com/pintuan-go/pintuan/cmd, desc: consumer is embeddable}
            - {pkg: github.com/prometheus, desc: metrics come through Config.Observe}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [containedctx, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/pintuan-go/pintuan]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
