"""Triton's autotuner on matmul and attention. Its choice varies, so the results shown do not depend on it."""

import torch
import triton
import triton_kernels
from digest import show


def tuned(kernel, key, *rows):
    configs = [triton.Config(tiles, num_warps=warps, num_stages=stages) for tiles, warps, stages in rows]
    return triton.autotune(configs, key=[key], do_bench=bench)(kernel)


def bench(call, quantiles):
    return triton.testing.do_bench(call, warmup=1, rep=1, quantiles=quantiles)


def products():
    shapes = ((32, 32, 2, 2), (64, 32, 4, 3), (64, 64, 4, 4), (128, 32, 8, 3))
    matmul = tuned(triton_kernels.matmul, "n", *(({"TILE": t, "DEPTH": d}, w, s) for t, d, w, s in shapes))
    for dtype, n in ((torch.float16, 528), (torch.bfloat16, 333), (torch.float32, 272)):
        left, right = triton_kernels.small_integers(2, n, n)
        out = torch.empty(n, n, device="cuda")
        matmul[lambda meta, n=n: (triton.cdiv(n, meta["TILE"]),) * 2](
            out, left.to("cuda", dtype), right.to("cuda", dtype), n
        )
        assert torch.equal(out.cpu(), left @ right)
        show(f"matmul {n}", out.cpu())


def attentions():
    shapes = ((32, 2, 2), (64, 4, 2), (64, 4, 3), (128, 8, 2))
    attention = tuned(triton_kernels.attention, "length", *(({"TILE": t}, w, s) for t, w, s in shapes))
    for length, width in ((512, 64), (333, 32)):
        queries, keys, values = inputs = triton_kernels.small_integers(3, length, width)
        out = torch.empty(length, width, device="cuda")
        attention[lambda meta, n=length: (triton.cdiv(n, meta["TILE"]),)](
            out, *inputs.half().cuda(), length, WIDTH=width
        )
        torch.testing.assert_close(out.cpu(), (queries @ keys.T / width).softmax(1) @ values, atol=0.01, rtol=0.01)
        print("attention", length, "matches PyTorch")


def generated():
    """Inductor's own templates."""
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    left, right = triton_kernels.small_integers(2, 200, 136).half().cuda()
    options = {"max_autotune": True, "max_autotune_gemm_backends": "TRITON"}
    show("template", torch.compile(lambda a, b: (a @ b.T).relu(), options=options)(left, right).cpu())

    inputs = [each.requires_grad_() for each in torch.randn(3, 2, 2, 300, 64).half().cuda()]
    causal = create_block_mask(lambda batch, head, query, key: query >= key, None, None, 300, 300)
    out = torch.compile(flex_attention)(*inputs, block_mask=causal)
    out.float().square().sum().backward()
    show("flex attention", out.detach().cpu(), *(each.grad.cpu() for each in inputs))


torch.manual_seed(0)
products()
attentions()
generated()
