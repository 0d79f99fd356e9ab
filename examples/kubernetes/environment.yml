# What `make kubernetes` adds to .tools/.
channels:
  - conda-forge
dependencies:
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - etcd=3.4.16
  - terraform-provider-helm=3.1.2
  - terraform-provider-kubernetes=3.1.0
