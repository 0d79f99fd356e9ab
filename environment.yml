# The pinned tools. `make mirror` installs them into .tools/.
channels:
  - conda-forge
dependencies:
  - terragrunt=1.0.6
  - opentofu=1.11.5
  - terraform=1.15.5
  - terraform-provider-local=2.9.0
  - terraform-provider-random=3.9.0
