version: "2"

run:
  build-tags: [faults]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - forbidigo
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  disable:
    - govet # make lint runs go vet itself
  settings:
    depguard:
      rules:
        kafka:
          files: ["!$test", "!**/internal/stream/**"]
          deny:
            - pkg: github.com/segmentio/kafka-go
              desc: only stream talks to Kafka
        redis:
          files: ["!$test", "!**/internal/store/**", "!**/internal/testbed/**", "!**/bench/**"]
          deny:
            - pkg: github.com/redis/go-redis
              desc: only store talks to Redis
        kong:
          files: ["!$test", "!**/cmd/**", "!**/internal/cli/**", "!**/internal/demo/**", "!**/bench/**"]
          deny:
            - pkg: github.com/alecthomas/kong
              desc: only cmd, cli and demo know the command line
        testbed:
          files: ["!$test"]
          deny:
            - pkg: foldin/internal/testbed
              desc: it is for tests
    forbidigo:
      forbid:
        - pattern: ^(time\.(Now|Since|Until|Sleep)|os\..*|net\..*|rand\..*)$
          msg: the core reads no clock and does no I/O, so that replay gets what the stream gets
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: internal/(player|ledger|edition|recommend|fold|launch|trend)/
      - linters: [forbidigo]
        path: _test\.go

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [foldin]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
