# The physical path: through a symlink, Terragrunt does not order the units.
export PWD := $(CURDIR)
export PATH := $(CURDIR)/.tools/bin:$(value PATH)
# The same source gives the same provider build, wherever the checkout is.
export GOFLAGS += -trimpath -buildvcs=false
export CGO_ENABLED := 0
export GOWORK := off
# By default Terragrunt starts every ready unit at once, and parses a whole chain again for each link.
export TG_PARALLELISM ?= 8
export TG_USE_PARTIAL_PARSE_CONFIG_CACHE ?= true

installer := $(shell for name in micromamba mamba conda; do command -v $$name >/dev/null && echo $$name && break; done)
# $(call conda,create|install). Not `env create`: with that, conda also asks the user's own channels.
conda = $(or $(installer),micromamba) $(1) --yes --quiet --prefix ./.tools --override-channels --channel conda-forge \
	$$(sed -n '/^dependencies:/,$$ s/^ *- //p' $< | tr -d '\r') && touch $@
find_generated = find . \( -name .git -o -name .state -o -name .tools \) -prune -o
# A lock file pins the checksum of one build, and not even `init -upgrade` replaces it.
drop_locks = $(find_generated) -name .terraform.lock.hcl -exec rm -f {} +

# $(call run_all,folder,command). Terragrunt exits 0 after an interrupt; its report tells the truth.
run_all = (report=$$(mktemp) && trap 'rm -f "$$report"' EXIT && cd $(1) && \
	terragrunt run --all --non-interactive --report-format csv --report-file "$$report" -- $(2) && \
	test -s "$$report" && ! grep -E ',(failed|early exit),' "$$report")
# Teardown must not stop at a lock file that the other engine wrote.
init_all = (cd $(1) && terragrunt run --all --non-interactive --log-level error -- init >/dev/null)
# Lists the local state under a folder that still has resources.
deployed = grep -rls --include=terraform.tfstate '"instances"' .state/$(1)

.PHONY: help mirror tools demo destroy clean
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

mirror: provider-clusterconn ## Install the pinned tools and build the provider into .mirror/

demo: mirror ## Set up, apply both stacks, and check that the values agree
	@$(call run_all,infrastructure,apply)
	@row='%-10s %-12s %-12s %s\n'; printf "$$row" stack foo bar provider; \
	for folder in infrastructure/*/; do stack=$$(basename "$$folder"); \
		ask() { unit=$$1; shift; terragrunt run --working-dir "$$folder$$unit" --log-level error -- "$$@"; }; \
		foo=$$(ask foo output -raw output_val) && bar=$$(ask bar output -raw output_val) && \
		provider=$$(ask bar state show -no-color clusterconn_testme.bar | sed -n 's/.*input_val *= //p') && \
		printf "$$row" "$$stack" "$$foo" "$$bar" "$$provider" && \
		test -n "$$foo" && test "$$foo" = "$$bar" && test "$$foo" = "$$provider" || \
		{ echo "$$stack: foo, bar and the provider do not agree" >&2; exit 1; }; \
	done

destroy: mirror ## Tear down the demo and every deployed example
	@$(call init_all,infrastructure) && $(call run_all,infrastructure,destroy)
	@if $(call deployed); then echo "That state is still deployed, but its unit was renamed or is unknown to make. See docs/state.md." >&2; exit 1; fi

clean: ## Remove tools, builds and caches, and never state
	rm -rf .tools .mirror
	$(find_generated) \( -name .terragrunt-cache -o -name .terragrunt-stack -o -name .terraform \
		-o -name .terraform.lock.hcl -o -name debug.log \) -prune -exec rm -rf {} +

tools: $(if $(installer)$(wildcard .tools/core.installed),.mirror/.pinned)
	@{ command -v go && command -v terragrunt && { command -v tofu || command -v terraform; }; } >/dev/null || \
		{ echo "Install Go, and either micromamba (mamba and conda work too) or both terragrunt and tofu." >&2; exit 1; }

.tools/core.installed: environment.yml
	@echo "Installing the tools in $< into .tools/" && rm -rf .tools && $(call conda,create)

# Each engine looks for the HashiCorp providers under its own registry's name.
.mirror/.pinned: .tools/core.installed
	@mkdir -p .mirror && rm -rf .mirror/registry.*
	@for host in terraform.io opentofu.org; do cp -R .tools/plugins/registry.terraform.io .mirror/registry.$$host || exit; done
	@$(drop_locks) && touch $@

# Go decides whether to rebuild; the checksum decides whether the lock files must go.
provider-%: version = 0.1.0
provider-%: tools
	@binary=.mirror/local/demo/$*/$(version)/$$(go env GOHOSTOS)_$$(go env GOHOSTARCH)/terraform-$@_v$(version) && \
	GOOS= GOARCH= go build -C providers/terraform-$@ -ldflags '-s -w -X main.version=$(version)' -o ../../$$binary && \
	{ cksum $$binary | cmp -s - .mirror/.$*.cksum || { echo "built $$binary" && $(drop_locks) && cksum $$binary >.mirror/.$*.cksum; }; }

# The demo works with either folder deleted.
-include examples/examples.mk test/test.mk
