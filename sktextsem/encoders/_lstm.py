"""The recurrent layers of ELMo and InferSent, a step at a time.

torch's own LSTM has no clipping, and one long call of it would not answer Ctrl-C.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sktextsem.encoders._encoding import Checkpoint

# The inputs' share of the gates is computed for this many tokens at once.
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


def run_both_ways(
    directions: Sequence[Sequence[Lstm]],
    inputs: Any,
    lengths: Sequence[int],
    checkpoint: Checkpoint,
) -> Any:
    """Run a forward and a backward stack from zero state, and join their outputs.

    `inputs` and the result have shape (sequences, steps, width), padded at the end.
    """
    import torch

    steps, ends = torch.arange(inputs.shape[1]), torch.tensor(lengths)[:, None]
    # Reverses each sequence and leaves its padding last, where it affects nothing.
    mirror = (
        torch.arange(len(inputs))[:, None],
        torch.where(steps < ends, ends - 1 - steps, steps),
    )
    outputs = []
    for layers, states in zip(directions, (inputs, inputs[mirror])):
        for layer in layers:
            states = _run(layer, states, checkpoint)
        outputs.append(states)
    return torch.cat([outputs[0], outputs[1][mirror]], dim=2)


def _run(layer: Lstm, inputs: Any, checkpoint: Checkpoint) -> Any:
    n_sequences, n_steps, _ = inputs.shape
    state = inputs.new_zeros(n_sequences, len(layer.state_weights))
    cell = inputs.new_zeros(n_sequences, len(layer.bias) // 4)
    outputs = inputs.new_empty(n_sequences, n_steps, state.shape[1])
    block = max(_BLOCK_TOKENS // n_sequences, 1)
    for start in range(0, n_steps, block):
        drive = inputs[:, start : start + block].contiguous() @ layer.input_weights
        for step, gates in enumerate((drive + layer.bias).unbind(1), start):
            checkpoint()
            admit, keep, new, emit = gates.addmm(state, layer.state_weights).chunk(4, 1)
            cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
            cell = _clip(cell, layer.cell_clip)
            state = emit.sigmoid() * cell.tanh()
            if layer.projection is not None:
                state = _clip(state @ layer.projection, layer.projection_clip)
            outputs[:, step] = state
    return outputs.add_(inputs) if layer.has_skip else outputs


def _clip(values: Any, bound: float | None) -> Any:
    return values if bound is None else values.clamp(-bound, bound)
