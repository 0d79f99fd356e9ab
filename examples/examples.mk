.PHONY: kubernetes destroy-examples destroy-kubernetes

kubernetes_state := $(shell $(call deployed,examples/kubernetes))

# The Kubernetes tools are installed only when a goal needs them, and kept current from then on.
needs_kubernetes := $(filter kubernetes test $(if $(kubernetes_state),destroy destroy-kubernetes),$(MAKECMDGOALS))
ifneq ($(needs_kubernetes)$(wildcard .tools/kubernetes.installed),)
mirror: provider-localkube
.mirror/.pinned: .tools/kubernetes.installed
endif

.tools/kubernetes.installed: examples/kubernetes/environment.yml .tools/core.installed
	@echo "Adding the tools in $< to .tools/" && $(call conda,install)

kubernetes: mirror ## Start a real Kubernetes API server and install a Helm chart into it
	@$(call run_all,examples/kubernetes,apply)
	@kubeconfig=$$(terragrunt run --working-dir examples/kubernetes/cluster --log-level error -- output -raw kubeconfig_path) && \
	kubectl --kubeconfig "$$kubeconfig" --cache-dir .tools/kubectl-cache get deployment,configmap,secret

destroy: destroy-examples $(if $(kubernetes_state),destroy-kubernetes)

# Only what may be deployed, so that an unused example costs nothing.
destroy-examples: mirror
	@for example in stacks symlinks autoinclude; do \
		$(call deployed,examples/$$example) >/dev/null || test -n "$$SHARED_STATE_URL" || continue; \
		test $$example != autoinclude || export TG_EXPERIMENT=stack-dependencies; \
		$(call init_all,examples/$$example) && $(call run_all,examples/$$example,destroy) || exit; \
	done

# Helm can uninstall only from a live cluster, so dead servers are restarted first.
destroy-kubernetes: mirror
	@$(call init_all,examples/kubernetes)
	@if $(call deployed,examples/kubernetes/app) >/dev/null && $(call deployed,examples/kubernetes/cluster) >/dev/null; then \
		$(call run_all,examples/kubernetes/cluster,apply); fi
	@$(call run_all,examples/kubernetes,destroy)
