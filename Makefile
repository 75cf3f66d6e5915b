FUZZTIME ?= 30s
# The commit's tag; otherwise the last tag, or 0.0.0, and the commit.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed 's/^v//; s/-[0-9]*-g/+g/' | grep . \
	|| echo 0.0.0+g$$(git rev-parse --short HEAD))

# The race detector needs cgo, and so a C compiler.
RACE = $(shell test "$$(go env CGO_ENABLED)" = 1 && command -v $$(go env CC) >/dev/null && echo -race)
# Long conversations of one request at a time, and work on many pixels, which the race detector only slows down.
LONG := TestNoMixOfHiddenLimits|TestTwoHundredScreenshotsNever|TestEachRefusalIsRepaired|TestATurnEndsWellWhichever
LONG := $(LONG)|TestTranscripts|TestAnyConversationIs|TestAScanThatLies|TestTheScannedPages|TestALoopOfSmall
LONG := $(LONG)|TestTwoPicturesAreCompared|TestMeasurementsAddLittle|TestAFrameIsReadWhole|TestAnotherScreenOf
LONG := $(LONG)|TestAReadingWithoutMeasurements|TestAPackageImportsOnly|TestAPreambleWithNoContent
PIXELS = $(shell go list ./internal/ocr ./internal/measure)
MODULES = . $(patsubst %/go.mod,%,$(wildcard e2e/*/go.mod))
LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GORELEASER = github.com/goreleaser/goreleaser/v2@v2.12.5

.PHONY: help demo build setup test lint test-page test-clients test-service test-llama test-models test-dist proofs bench fuzz dist tidy

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

demo: setup ## Send a screenshot through the proxy to a stand-in text-only model
	@CGO_ENABLED=0 go run ./internal/demo bin/lendeye

build: ## Build bin/lendeye and its OCR worker
	CGO_ENABLED=0 go build -tags nodynamic -o bin/ ./cmd/...

setup: build ## Put local OCR's runtime and weights in place
	@scripts/need.sh tesseract
	@scripts/setup-ocr.sh bin/lendeye

test: setup ## Run the tests, and the official SDKs against the library and the proxy
	@scripts/need.sh redis ffmpeg libreoffice
	@# WebAssembly compiles ten times slower under the race detector, so that comes first.
	go test ./internal/document/pdfium ./internal/picture/heif $(PIXELS)
	go test -run '$(LONG)' .
	@GORACE=atexit_sleep_ms=0 go test $(RACE) -skip '$(LONG)' $(filter-out $(PIXELS),$(shell go list ./...))
	go -C e2e/sdk test -count=1 ./...

lint: ## Run go vet and golangci-lint over every module
	@lint=$$(scripts/tool.sh golangci-lint $(LINT) exact) && for module in $(MODULES); do \
		echo "lint $$module"; \
		(cd $$module && go vet ./... && "$$lint" run --allow-parallel-runners ./...) || exit; \
	done

test-page: ## Test the proxy's page in Chromium
	@scripts/need.sh tesseract chromium
	go -C e2e/page test -count=1 ./...

test-clients: ## Run real coding clients from npm through lendeye run
	@scripts/need.sh tesseract
	cd e2e/clients && ./run.sh

test-service: ## Run the service under a real systemd user manager (needs root)
	cd e2e/service && ./run.sh

test-models: ## Run small real models on real servers, with real programs in front and behind
	@scripts/need.sh tesseract ffmpeg
	cd e2e/models && ./run.sh

test-llama: ## Run against a real llama.cpp server
	@scripts/need.sh tesseract
	cd e2e/llama && ./run.sh

test-dist: setup ## Run the demo on the archive and .deb from make dist, and on go install
	scripts/test-dist.sh

proofs: ## Run the long tests under load and faults
	@scripts/need.sh tesseract redis
	LENDEYE_PROOF=1 go test -count=1 -v -timeout 60m ./internal/store ./e2e/proofs

bench: setup ## Measure what the proxy costs
	@test -d .tools/python || python3 -m pip install --quiet --target .tools/python rapidocr==3.10.1 onnxruntime==1.32.0 || true
	@test -d .tools/markitdown || python3 -m pip install --quiet --target .tools/markitdown 'markitdown[pdf,docx,pptx,xlsx]==0.1.10' || true
	PYTHONPATH=$(CURDIR)/.tools/python:$(CURDIR)/.tools/markitdown go run ./e2e/bench

fuzz: ## Run every fuzz target for FUZZTIME each
	@scripts/fuzz.sh $(FUZZTIME)

dist: ## Build the archives and .deb packages into dist/
	@goreleaser=$$(scripts/tool.sh goreleaser $(GORELEASER)) && VERSION=$(VERSION) "$$goreleaser" release --snapshot --clean

tidy: ## Run go mod tidy in every module
	for module in $(MODULES); do go -C $$module mod tidy || exit; done
