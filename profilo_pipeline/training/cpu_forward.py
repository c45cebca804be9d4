"""The forward pass that TRL's trainers ask for, with the same result for less arithmetic. For fp32 on a CPU.

It runs on a Pack, and takes the last layer and the logits only where there is a label. It knows the layers of Llama
and Qwen2; any other model, and any GPU, keeps TRL's own pass.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from profilo_pipeline.training.packing import AttentionPlan, Pack

NO_LABEL = -100


def speed_up(model: Any) -> None:
    """For a LoRA model, after a trainer has put its own pass on it."""
    config = model.config
    known = config.model_type in ("llama", "qwen2") and not getattr(config, "sliding_window", None)
    if known and not config.attention_dropout and model.device.type == "cpu":
        base = model.get_base_model()
        base.forward = partial(_forward, base)


def _forward(model: Any, input_ids: Tensor, labels: Tensor, **_: Any) -> SimpleNamespace:
    """Padding is on the right, so it goes with whatever else follows a sequence's last label."""
    labelled = labels[:, 1:] != NO_LABEL
    predictors = [row.nonzero()[:, 0].tolist() for row in labelled]
    pack = Pack([ids[: max(at, default=-1) + 1] for ids, at in zip(input_ids.tolist(), predictors, strict=True)])
    rows = torch.tensor([path[position] for path, at in zip(pack.paths, predictors, strict=True) for position in at])
    wanted, place = rows.unique(return_inverse=True)
    log_probs = model.lm_head(_hidden_states(model.model, pack, wanted)).log_softmax(-1)
    targets = labels[:, 1:][labelled]

    def in_batch(values: Tensor) -> Tensor:
        return values.new_zeros(labelled.shape).masked_scatter(labelled, values)

    not_computed = torch.full(labelled.shape, torch.nan)
    return SimpleNamespace(
        log_probs=in_batch(log_probs[place, targets]),
        is_top1=in_batch(log_probs.detach().amax(-1)[place] == log_probs.detach()[place, targets]),
        entropy=not_computed,
        mean_logits=not_computed,
    )


def _hidden_states(backbone: Any, pack: Pack, wanted: Tensor) -> Tensor:
    hidden = backbone.embed_tokens(torch.tensor(pack.tokens))
    cos, sin = (each[0, :, None] for each in backbone.rotary_emb(hidden, torch.tensor([pack.positions])))
    half = sin.shape[-1] // 2
    turn = torch.stack([cos, torch.cat([-sin[..., :half], sin[..., half:]], -1)])
    *layers, last = backbone.layers
    heads_a_key = last.self_attn.num_key_value_groups
    plan = pack.attention(list(range(len(hidden))), heads_a_key)
    for layer in layers:
        hidden = _layer(layer, hidden, turn, plan, slice(None))
    return backbone.norm(_layer(last, hidden, turn, pack.attention(wanted.tolist(), heads_a_key), wanted))


def _layer(layer: Any, hidden: Tensor, turn: Tensor, plan: AttentionPlan, wanted: Tensor | slice) -> Tensor:
    attention, mlp = layer.self_attn, layer.mlp
    normed = layer.input_layernorm(hidden)

    def heads(projection: Any, states: Tensor) -> Tensor:
        return _project(projection, states).unflatten(1, (-1, attention.head_dim))

    queries = _rotate(heads(attention.q_proj, normed[wanted]), turn[:, wanted])
    keys, values = _rotate(heads(attention.k_proj, normed), turn), heads(attention.v_proj, normed)
    hidden = hidden[wanted] + _project(attention.o_proj, _attend(queries, keys, values, plan, attention.scaling))
    normed = layer.post_attention_layernorm(hidden)
    gated = mlp.act_fn(_project(mlp.gate_proj, normed)) * _project(mlp.up_proj, normed)
    return hidden + _project(mlp.down_proj, gated)


def _project(lora: Any, states: Tensor) -> Tensor:
    """PEFT's layer, without its three further passes over the output. Below `first_layer` it is the base's own."""
    if isinstance(lora, torch.nn.Linear):
        return lora(states)
    (adapter,) = lora.active_adapters
    narrow = linear(states, lora.lora_A[adapter].weight) * lora.scaling[adapter]
    return lora.base_layer(states).addmm_(narrow, lora.lora_B[adapter].weight.T)


def _rotate(heads: Tensor, turn: Tensor) -> Tensor:
    cos, signed_sin = turn
    return (heads * cos).addcmul_(heads.roll(heads.shape[-1] // 2, -1), signed_sin)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, plan: AttentionPlan, scaling: float) -> Tensor:
    rows, key_heads = len(queries), keys.shape[1]
    query_counts, key_counts = zip(*(mask.shape for mask in plan.masks), strict=True)
    query_blocks = queries.unflatten(1, (key_heads, -1)).transpose(0, 1).flatten(1, 2).split(query_counts, 1)
    key_blocks, value_blocks = (each.index_select(0, plan.keys).split(key_counts) for each in (keys, values))
    attended = [
        torch.baddbmm(mask, query, key.permute(1, 2, 0), alpha=scaling).softmax(-1).bmm(value.transpose(0, 1))
        for mask, query, key, value in zip(plan.masks, query_blocks, key_blocks, value_blocks, strict=True)
    ]
    return torch.cat(attended, 1).unflatten(1, (rows, -1)).transpose(0, 1).flatten(1)
