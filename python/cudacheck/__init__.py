"""cudacheck, a CUDA error checker: the wrapper and the library, and a plug-in for pytest."""
