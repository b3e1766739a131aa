"""Correct PyTorch programs. `with_torch.py NAME` runs one."""

import copy
import sys
import tempfile

import torch
from torch import distributed, nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

STEPS = 8
PATIENCE = 120


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(8, 64, 3, padding=1)
        self.project = nn.Linear(64, 3 * 64)
        self.head = nn.Linear(64, 8)

    def forward(self, images):
        tokens = self.patches(images).relu().flatten(2).transpose(1, 2)
        query, key, value = self.project(tokens).unflatten(2, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self.head(mixed.transpose(1, 2).flatten(2).mean(1))


def perceptron():
    return nn.Sequential(nn.Linear(64, 128), nn.LayerNorm(128), nn.GELU(), nn.Linear(128, 8))


class Training:
    """Trains a model on the GPU, to compare its losses with those of a copy on the CPU."""

    def __init__(self, model, *shape):
        inputs, targets = torch.randn(32, *shape), torch.randn(32, 8) + 1
        self.use(copy.deepcopy(model), inputs, targets)
        self.expected = [self.step().item() for _ in range(STEPS)]
        self.use(model.cuda(), inputs.cuda(), targets.cuda())

    def use(self, model, inputs, targets):
        self.model, self.inputs, self.targets = model, inputs, targets
        self.optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.5)

    def loss(self):
        self.optimizer.zero_grad()
        return functional.mse_loss(self.model(self.inputs), self.targets)

    def step(self):
        loss = self.loss()
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def compare(self, losses):
        torch.testing.assert_close(losses, self.expected, rtol=0.01, atol=0.001)
        print(len(losses), "losses match the CPU's")

    def run(self):
        self.compare([self.step().item() for _ in range(STEPS)])


def mixed_precision():
    torch.backends.cudnn.benchmark = True
    training, losses = Training(Attention(), 8, 16, 16), []
    scaler = torch.amp.GradScaler("cuda", init_scale=256.0)
    for _ in range(STEPS):
        with torch.autocast("cuda", torch.float16):
            loss = training.loss()
        scaler.scale(loss).backward()
        scaler.step(training.optimizer)
        scaler.update()
        losses.append(loss.item())
    training.compare(losses)
    print("scale", scaler.get_scale())


def compiled(mode):
    """Inductor may take its code from the cache, but must tune it again."""
    from torch._inductor import config

    config.autotune_local_cache = False
    training, losses = Training(perceptron(), 64), []
    training.model = torch.compile(training.model, mode=mode, fullgraph=True)
    for _ in range(STEPS):
        torch.compiler.cudagraph_mark_step_begin()
        losses.append(training.step().item())
    training.compare(losses)


def graphs():
    training = Training(perceptron(), 64)
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        losses = [training.step().item() for _ in range(3)]
    torch.cuda.current_stream().wait_stream(side)
    training.optimizer.zero_grad()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = training.step()
    while len(losses) < STEPS:
        graph.replay()
        losses.append(loss.item())
    training.compare(losses)


def expandable_segments():
    for _ in range(3):
        tensors = [torch.full((size << 20,), size, dtype=torch.int32, device="cuda") for size in range(1, 9)]
        assert all(segment["is_expandable"] for segment in torch.cuda.memory_snapshot())
        grown = torch.cuda.memory_reserved()
        del tensors[2:7]
        torch.cuda.empty_cache()
        assert torch.cuda.memory_reserved() < grown
        tensors.append(torch.cat(tensors))
        print([tensor.sum().item() for tensor in tensors], tensors[-1].cpu().sum().item())
        del tensors
        torch.cuda.empty_cache()


def data_loader():
    """The workers of each epoch are forked from a process that has a context."""
    total = torch.zeros((), dtype=torch.long, device="cuda")
    rows = torch.arange(256 * 512).view(256, 512)
    loader = DataLoader(
        TensorDataset(rows),
        batch_size=32,
        shuffle=True,
        num_workers=2,
        pin_memory=True,
        multiprocessing_context="fork",
        timeout=PATIENCE,
    )
    for _ in range(2):
        for (batch,) in loader:
            total += batch.cuda(non_blocking=True).sum()
    assert total.item() == 2 * rows.sum().item()
    print(total.item())


def sharing_child(inbox, outbox):
    borrowed = inbox.get(timeout=PATIENCE)
    borrowed += 1
    own = borrowed * 2
    torch.cuda.synchronize()
    del borrowed
    outbox.put(own)
    assert inbox.get(timeout=PATIENCE) == "released"
    del own
    torch.cuda.ipc_collect()


def shared_tensors():
    """Each process keeps the tensor that it lent until the other has let go of it."""
    context = torch.multiprocessing.get_context("spawn")
    outbox, inbox = context.Queue(), context.Queue()
    child = context.Process(target=sharing_child, args=(outbox, inbox), daemon=True)
    child.start()
    own = torch.arange(1000, device="cuda")
    outbox.put(own)
    borrowed = inbox.get(timeout=PATIENCE)
    sums = own.sum().item(), borrowed.cpu().sum().item()
    del borrowed
    outbox.put("released")
    child.join(PATIENCE)
    del own
    torch.cuda.ipc_collect()
    assert (child.exitcode, sums) == (0, (500500, 1001000)), (child.exitcode, sums)
    print(sums)


def profiler():
    training = Training(perceptron(), 64)
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        training.run()
    assert any(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events())


def one_rank():
    torch.cuda.set_device(0)
    with tempfile.TemporaryDirectory() as folder:
        distributed.init_process_group("nccl", init_method=f"file://{folder}/store", rank=0, world_size=1)
        values = torch.arange(1000, device="cuda")
        gathered, exchanged = torch.empty_like(values), torch.empty_like(values)
        distributed.all_reduce(values)
        distributed.broadcast(values, 0)
        distributed.all_gather_into_tensor(gathered, values)
        distributed.all_to_all_single(exchanged, gathered)
        assert exchanged.tolist() == list(range(1000))
        training = Training(perceptron(), 64)
        training.model = nn.parallel.DistributedDataParallel(training.model)
        training.run()
        del training
        distributed.destroy_process_group()


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    globals()[sys.argv[1]](*sys.argv[2:])
    torch.cuda.synchronize()
