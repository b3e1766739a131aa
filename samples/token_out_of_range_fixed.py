"""token_out_of_range.py, with a vocabulary that has room for the token."""

import torch

embedding = torch.nn.Embedding(1001, 64).cuda()
tokens = torch.tensor([3, 999, 1000], device="cuda")
vectors = embedding(tokens)
weights = vectors.softmax(-1)
print(round(weights[0].sum().item()))
