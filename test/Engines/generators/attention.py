"""The parts of transformers."""

import numpy as np
from onnx import TensorProto

from .registry import generates


def heads(case, is_packed, batch, count, tokens, width):
    shape = [batch, tokens, count * width] if is_packed else [batch, count, tokens, width]
    return case.tensor(shape, -1.5, 1.5)


def draw_mask(case, shape):
    shape = [*case.narrowed(shape[:2]), *shape[2:]]
    is_seen = case.numbers.random(shape) < 0.8
    if case.chance(0.4):
        return is_seen
    mask = case.tensor(shape)
    return np.where(is_seen, mask, -np.inf).astype(case.type) if case.chance(0.5) else mask


@generates("Attention", weight=12)
def attention(case):
    case.type = np.float32
    batch, shared, group = case.integers(3, 1, 2)
    queries, keys, width, value_width = case.shape(4, 4)
    is_packed, past = case.chance(0.5), case.choice([0, 0, case.randint(1, 3)])
    cache = {}
    if past:
        cache["past_key"] = heads(case, False, batch, shared, past, width)
        cache["past_value"] = heads(case, False, batch, shared, past, value_width)
    elif case.chance(0.3):
        cache["nonpad_kv_seqlen"] = case.integers(batch, 1, keys)
    # These refusals do not ask whether the mask happens to make no difference.
    for words in "all scores of one softmax", "It is causal", "a softcap and a mask":
        case.limit(True, words)
    case.node(
        heads(case, is_packed, batch, shared * group, queries, width),
        heads(case, is_packed, batch, shared, keys, width),
        heads(case, is_packed, batch, shared, keys, value_width),
        attn_mask=case.maybe(draw_mask(case, [batch, shared * group, queries, past + keys])),
        q_num_heads=shared * group if is_packed else None,
        kv_num_heads=shared if is_packed else None,
        is_causal=case.flag(),
        scale=case.real(0.1, 2),
        softcap=case.maybe(case.uniform(0.5, 3), 0.3),
        softmax_precision=case.maybe(TensorProto.FLOAT, 0.2),
        qk_matmul_output_mode=case.maybe(0, 0.2),
        left_window_size=case.maybe(case.randint(-1, 2), 0.4),
        right_window_size=case.maybe(case.randint(-1, 2), 0.4),
        results=3 if past else 1,
        **cache,
    )


@generates("RotaryEmbedding", weight=3)
def rotary_embedding(case):
    batch, count, tokens, pairs = case.shape(4, 4, 3)
    is_packed, turned = case.chance(0.5), case.maybe(case.randint(1, pairs))
    positions = case.maybe(case.numbers.integers(0, 5, [batch, tokens]))
    table = [*([batch, tokens] if positions is None else [5]), turned or pairs]
    case.node(
        heads(case, is_packed, batch, count, tokens, 2 * pairs),
        case.tensor(table, -1, 1),
        case.tensor(table, -1, 1),
        positions,
        num_heads=count if is_packed else None,
        interleaved=case.flag(),
        rotary_embedding_dim=turned and 2 * turned,
    )


@generates("LinearAttention", weight=3)
def linear_attention(case):
    batch, shared, group = case.integers(3, 1, 2)
    tokens, width, value_width = case.shape(3, 3, 3)
    widens_values = case.opset >= 29 and case.chance(0.5)
    readers, states = (shared, shared * group) if widens_values else (shared * group, shared)
    rule = case.choice([None, "linear", "gated", "delta", "gated_delta"])
    decay = case.tensor([batch, tokens, states * case.choice([1, width])], -2, 0)
    beta = case.tensor([batch, tokens, case.choice([1, states])], 0, 1)
    case.node(
        heads(case, True, batch, readers, tokens, width),
        heads(case, True, batch, shared, tokens, width),
        heads(case, True, batch, states, tokens, value_width),
        past_state=case.maybe(case.tensor([batch, states, width, value_width])),
        decay=decay if "gated" in (rule or "gated") else None,
        beta=beta if "delta" in (rule or "delta") else None,
        q_num_heads=readers,
        kv_num_heads=shared,
        v_num_heads=states if widens_values else None,
        update_rule=rule,
        scale=case.real(0.1, 2),
        chunk_size=case.maybe(2),
        results=3 if case.opset >= 29 else 2,
    )
