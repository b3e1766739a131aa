"""models.py NAME...: runs models of timm and transformers under torch.compile, with few layers and random weights."""

import sys

from digest import show

ONE_EACH = {"depths": (1, 1, 1, 1)}
VISION = {
    "resnet10t": {},
    "resnext26ts": {},
    "regnetx_002": {},
    "mobilenetv3_small_050": {},
    "test_efficientnet": {},
    "test_nfnet": {},
    "convnext_atto": ONE_EACH,
    "convnextv2_atto": ONE_EACH,
    "edgenext_xx_small": {"depths": (1, 2, 2, 2)},
    "hgnetv2_b0": {},
    "vit_tiny_patch16_224": {"depth": 2},
    "deit3_small_patch16_224": {"depth": 1},
    "eva02_tiny_patch14_224": {"depth": 1},
    "swin_tiny_patch4_window7_224": {"depths": (2, 1, 1, 1)},
    "xcit_nano_12_p16_224": {"depth": 1},
    "test_byobnet": {},
}
SMALL = {"vocab_size": 1003, "hidden_size": 128, "num_hidden_layers": 1, "num_attention_heads": 4, "pad_token_id": 0}
WIDE = {"intermediate_size": 264}
GROUPED = {**WIDE, "num_key_value_heads": 2, "head_dim": 32}
TEXT = {
    "albert": WIDE,
    "bart": {"decoder_layers": 1, "decoder_attention_heads": 4, "encoder_ffn_dim": 264, "decoder_ffn_dim": 264},
    "bert": WIDE,
    "bloom": {},
    "deberta-v2": {**WIDE, "relative_attention": True, "pos_att_type": ["p2c", "c2p"]},
    "distilbert": {"hidden_dim": 264},
    "electra": WIDE,
    "gemma2": GROUPED,
    "gpt2": {},
    "gpt_neox": WIDE,
    "llama": GROUPED,
    "olmo2": GROUPED,
    "opt": {"ffn_dim": 264, "word_embed_proj_dim": 128},
    "phi": WIDE,
    "qwen3": GROUPED,
    "t5": {"d_ff": 264, "d_kv": 32, "num_decoder_layers": 1},
}
# These also go backwards, in bfloat16.
TRAINED = {"resnet10t", "test_efficientnet", "convnext_atto", "vit_tiny_patch16_224", "bert", "gpt2", "llama", "t5"}


def vision(name, device):
    import timm
    import torch

    model = timm.create_model(name, num_classes=37, **VISION[name])
    return model, {"x": torch.randn(3, *model.pretrained_cfg["input_size"], device=device)}


def text(name, device):
    import torch
    import transformers

    config = transformers.AutoConfig.for_model(name, **SMALL, **TEXT[name], use_cache=False)
    tokens = torch.randint(3, 1000, (3, 45), device=device)
    mask = (torch.arange(45) < torch.tensor([[45], [30], [7]])).long().to(device)
    inputs = {"input_ids": tokens, "attention_mask": mask}
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = tokens[:, :21].contiguous()
    return transformers.AutoModel.from_config(config, attn_implementation="eager"), inputs


def run(name, device="cuda"):
    import torch

    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.manual_seed(0)
    trains = name in TRAINED
    model, inputs = (vision if name in VISION else text)(name, device)
    compiled = torch.compile(model.to(device).train(trains))
    for _ in range(3):
        with torch.set_grad_enabled(trains), torch.autocast(device, torch.bfloat16, enabled=trains):
            result = compiled(**inputs)
        result = (result if torch.is_tensor(result) else result[0]).float()
        if trains:
            result.square().mean().backward()
    assert result.isfinite().all()
    show(name, result.detach().cpu(), *(each.grad.cpu() for each in model.parameters() if each.grad is not None))
    torch.compiler.reset()


if __name__ == "__main__":
    for each in sys.argv[1:]:
        run(each)
