"""tensor_reused_early.py, where record_stream keeps the memory until the side stream is done with it."""

import torch

side = torch.cuda.Stream()
batch = torch.full((1024,), 2.0, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    doubled = batch * 2
batch.record_stream(side)
del batch
labels = torch.zeros(1024, device="cuda")
torch.cuda.synchronize()
print(int(doubled[0] + labels[0]))
