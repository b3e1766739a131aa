"""A side stream still reads a tensor whose memory PyTorch has given to the next one. Use CHECKS=streamcheck."""

import torch

side = torch.cuda.Stream()
batch = torch.full((1024,), 2.0, device="cuda")
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    doubled = batch * 2
del batch
labels = torch.zeros(1024, device="cuda")  # mistake
torch.cuda.synchronize()
print(int(doubled[0] + labels[0]))
