"""A token is one past the end of the vocabulary. PyTorch's traceback points at a later line."""

import torch

embedding = torch.nn.Embedding(1000, 64).cuda()
tokens = torch.tensor([3, 999, 1000], device="cuda")
vectors = embedding(tokens)  # mistake
weights = vectors.softmax(-1)
print(round(weights[0].sum().item()))
