"""The LSTM layers of ELMo and InferSent, run one step at a time.

``torch.nn.LSTM`` is not used, because it cannot clip the cell state or the projection,
and a long call to it cannot be interrupted.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sktextsem.encoders._encoding import Heartbeat

# The product of the inputs and `input_weights` is computed for this many tokens at
# once.
_BLOCK_TOKENS = 256


class Lstm(NamedTuple):
    """One layer's tensors. The gates are in the order input, forget, cell, output."""

    input_weights: Any
    state_weights: Any
    bias: Any
    projection: Any = None
    cell_clip: float | None = None
    projection_clip: float | None = None
    has_skip: bool = False


def run_bidirectional(
    directions: Sequence[Sequence[Lstm]],
    inputs: Any,
    lengths: Sequence[int],
    heartbeat: Heartbeat,
) -> Any:
    """Run a forward and a backward stack from zero state, and join their outputs.

    `inputs` and the result have shape (sequences, steps, width), padded at the end.
    """
    import torch

    steps, ends = torch.arange(inputs.shape[1]), torch.tensor(lengths)[:, None]
    # This index reverses each sequence, and keeps its padding last.
    reversal = (
        torch.arange(len(inputs))[:, None],
        torch.where(steps < ends, ends - 1 - steps, steps),
    )
    outputs = []
    for layers, states in zip(directions, (inputs, inputs[reversal])):
        for layer in layers:
            states = _run_layer(layer, states, heartbeat)
        outputs.append(states)
    return torch.cat([outputs[0], outputs[1][reversal]], dim=2)


def _run_layer(layer: Lstm, inputs: Any, heartbeat: Heartbeat) -> Any:
    n_sequences, n_steps, _ = inputs.shape
    state = inputs.new_zeros(n_sequences, len(layer.state_weights))
    cell = inputs.new_zeros(n_sequences, len(layer.bias) // 4)
    outputs = inputs.new_empty(n_sequences, n_steps, state.shape[1])
    block = max(_BLOCK_TOKENS // n_sequences, 1)
    for start in range(0, n_steps, block):
        input_terms = (
            inputs[:, start : start + block].contiguous() @ layer.input_weights
        )
        for step, gates in enumerate((input_terms + layer.bias).unbind(1), start):
            heartbeat()
            gates = gates.addmm(state, layer.state_weights)
            input_gate, forget_gate, candidate, output_gate = gates.chunk(4, 1)
            update = input_gate.sigmoid() * candidate.tanh()
            cell = _clip(forget_gate.sigmoid() * cell + update, layer.cell_clip)
            state = output_gate.sigmoid() * cell.tanh()
            if layer.projection is not None:
                state = _clip(state @ layer.projection, layer.projection_clip)
            outputs[:, step] = state
    return outputs.add_(inputs) if layer.has_skip else outputs


def _clip(values: Any, bound: float | None) -> Any:
    return values if bound is None else values.clamp(-bound, bound)
