# Needs Go, a JDK, Maven and make. `generate` also needs the Thrift compiler, 0.22,
# and `lint` needs golangci-lint and shellcheck.

# Property tests draw the same cases on every run. Another seed, or 0 for any, explores further.
export RAPID_SEED ?= 1

BIN ?= bin
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build example dist demo test chaos compat multihost bench lint generate clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o '$(BIN)/jstorm-yarn' ./cmd/jstorm-yarn

example:
	mvn -q -B -f examples/wordcount package

dist: example
	scripts/dist.sh '$(DIST)' $(PLATFORMS)

demo: build example
	scripts/demo.sh

# Packages take turns at the Hadoop sandbox, so each timeout includes that wait. Building first spares
# several of them from compiling the program at once. Vetting is left to `lint`.
test: build
	go test -race -vet=off -tags services -count=1 -p 3 -timeout 24m ./...

chaos:
	go test -tags services,chaos -count=1 -p 1 -timeout 90m -v -run Chaos ./test/...

compat:
	go test -tags services,compat -count=1 -timeout 60m -v -run '$(RUN)' ./test/compat

multihost:
	go test -tags services,multihost -count=1 -timeout 60m -v -run '$(RUN)' ./test/multihost

# Each benchmark repeats itself BENCH_RUNS times. Stock JStorm needs a JDK 8, by default the one that .ci/run installs.
BENCH ?= .
BENCH_PACKAGES ?= ./test/bench/...
bench:
	status=0; for package in $$(go list -tags services,bench $(BENCH_PACKAGES)); do \
		go test -tags services,bench -run NONE -bench '$(BENCH)' -benchtime 1x -timeout 60m $$package || status=1; \
	done; exit $$status

lint:
	go vet -tags services,bench,chaos,compat,multihost ./...
	golangci-lint run ./...
	shellcheck -x .ci/run scripts/*.sh scripts/sandbox/*.sh container/worker/jstat container/worker/entry/generate.sh test/multihost/testdata/*.sh

generate:
	go generate ./...

clean:
	rm -rf bin dist examples/wordcount/target
