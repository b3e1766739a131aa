NVCC ?= nvcc
include tests/gpu/gpu.mk
