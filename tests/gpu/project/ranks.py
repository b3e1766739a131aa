"""Every rank of torchrun's uses the GPU, and the odd ones index out of range."""

import os

import torch

rows = torch.full((3,), 100 * (int(os.environ["RANK"]) % 2), device="cuda")
torch.ones(8, device="cuda")[rows]  # here: torchrun
