"""Small ONNX graphs, written as protocol buffers by their field numbers."""

import numpy as np

TABLE = np.random.RandomState(0).normal(size=(30, 8)).astype(np.float32)
HEAD = np.random.RandomState(1).normal(size=(8, 3)).astype(np.float32)


def _varint(number):
    low, high = number % 128, number // 128
    return bytes([low + 128]) + _varint(high) if high else bytes([low])


def _message(*fields):
    """Encode (number, value) pairs, whose values are integers, text or messages."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(8 * number) + _varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += _varint(8 * number + 2) + _varint(len(content)) + content
    return encoded


def _tensor(name, array, location=None):
    kind = {"f": 1, "i": 7}[array.dtype.kind]
    content = [(9, array.tobytes())]
    if location:
        content = [(13, _message((1, "location"), (2, location))), (14, 1)]
    return _message(*((1, n) for n in array.shape), (2, kind), (8, name), *content)


def _node(operation, inputs, output, **integers):
    options = [(5, _message((1, k), (3, v), (20, 2))) for k, v in integers.items()]
    return _message(*((1, i) for i in inputs), (2, output), (4, operation), *options)


def _value(name, kind):
    return _message((1, name), (2, _message((1, _message((1, kind))))))


def write_graph(folder, outputs=("token_embeddings",), external=None):
    """A token's vector is its row of TABLE; a text's, its first word's times HEAD."""
    nodes = [
        _node("Gather", ["table", "input_ids"], "token_embeddings"),
        _node("MatMul", ["token_embeddings", "head"], "logits"),
    ]
    if "sentence_embedding" in outputs:
        nodes += [
            _node("Gather", ["token_embeddings", "one"], "first", axis=1),
            _node("MatMul", ["first", "head"], "sentence_embedding"),
        ]
    arrays = [
        _tensor("table", TABLE, external),
        _tensor("head", HEAD),
    ]
    if "sentence_embedding" in outputs:
        arrays.append(_tensor("one", np.array(1, np.int64)))
    graph = _message(
        *((1, node) for node in nodes),
        (2, "tiny"),
        *((5, array) for array in arrays),
        (11, _value("input_ids", 7)),
        *((12, _value(name, 1)) for name in outputs),
    )
    (folder / "onnx").mkdir(exist_ok=True)
    model = _message((1, 8), (7, graph), (8, _message((2, 14))))
    (folder / "onnx" / "model.onnx").write_bytes(model)
    if external:
        (folder / "onnx" / external).write_bytes(TABLE.tobytes())
