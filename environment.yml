# The compilers and tools that twinptx drives, for a machine on which you have no root.
# See docs/install.md.
name: twinptx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=13.0
  - cuda-nvcc-tools
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvrtc-dev
  - cuda-cccl
  - cuda-nvdisasm
  - libcurand-dev
  - clangxx=22
  - libclang13=22
  - clang-format=22
  - gxx=13
  - binutils
  - cmake
  - ninja
