.PHONY: kubernetes destroy-examples destroy-kubernetes

deployed = $(shell grep -ls '"instances"' .state/examples/kubernetes/$(1)/terraform.tfstate)

# The Kubernetes tools are installed only when asked for, and kept current from then on.
ifneq ($(filter kubernetes test,$(MAKECMDGOALS))$(wildcard .tools/kubernetes.installed)$(and $(filter destroy,$(MAKECMDGOALS)),$(call deployed,*)),)
mirror: provider-localkube
.mirror/.pinned: .tools/kubernetes.installed
endif

.tools/kubernetes.installed: examples/kubernetes/environment.yml .tools/core.installed
	@echo "Adding the tools in $< to .tools/" && $(call conda,install)

kubernetes: mirror ## Start a real Kubernetes API server and install a Helm chart into it
	@$(call run_all,examples/kubernetes,apply)
	@kubeconfig=$$(terragrunt run --working-dir examples/kubernetes/cluster --log-level error -- output -raw kubeconfig_path) && \
	kubectl --kubeconfig "$$kubeconfig" --cache-dir .tools/kubectl-cache get deployment,configmap,secret

destroy: destroy-examples $(if $(call deployed,*),destroy-kubernetes)

# Only what may be deployed, so that an unused example costs nothing.
destroy-examples: mirror
	@for example in stacks symlinks autoinclude; do \
		test -d .state/examples/$$example || test -n "$$SHARED_STATE_URL" || continue; \
		test $$example != autoinclude || export TG_EXPERIMENT=stack-dependencies; \
		$(call run_all,examples/$$example,destroy) || exit; \
	done

# Helm can uninstall only from a live cluster, so dead servers are restarted first.
destroy-kubernetes: mirror
	@$(if $(and $(call deployed,app),$(call deployed,cluster)),$(call run_all,examples/kubernetes/cluster,apply))
	@$(call run_all,examples/kubernetes,destroy)
