version: "2"
run:
  allow-parallel-runners: true
  build-tags: [services, bench, chaos, compat, multihost]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usetesting]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
  exclusions:
    generated: strict
    presets: [std-error-handling, comments]
formatters:
  enable: [gofmt, goimports]
