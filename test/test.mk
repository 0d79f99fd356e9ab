go_modules := $(dir $(wildcard providers/*/go.mod)) test/
tf_modules := $(dir $(wildcard modules/*/main.tf examples/*/main.tf examples/*/modules/*/main.tf))

.PHONY: test test-quick lint bench

# -count=1: Go's cache cannot see the files and tools that these tests use.
test: mirror .tools/test.installed ## Run every test, on OpenTofu and Terraform
	@for module in $(go_modules); do go test -C $$module -count=1 -timeout=40m ./... || failed=1; done; test -z "$$failed"

RUN ?= TestCore/tofu
test-quick: mirror ## Run the core scenarios on OpenTofu only
	go test -C test -count=1 -timeout=40m -run '$(RUN)' .

bench: mirror ## Measure time and memory (10 to 20 minutes)
	go run -C test ./bench $(BENCH_FLAGS)

lint: tools .tools/test.installed ## Run the linters and check formatting
	for module in $(go_modules); do (cd $$module && go vet ./... && golangci-lint run) || exit; done
	for module in $(tf_modules); do tflint --chdir $$module || exit; done
	tofu fmt -check -diff -recursive modules && tofu fmt -check -diff -recursive examples
	terragrunt hcl fmt --check --diff --no-filters-file && shellcheck .ci/run

.tools/test.installed: test/environment.yml .tools/core.installed
	@echo "Adding the tools in $< to .tools/" && $(call conda,install)
