"""The two networks. Each gives logits [B, actions] and values [B, 2]: of the win, and of progress."""

from typing import Any, ClassVar

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from solitaire_agents.networks import DETOUR_BIAS, GRAPH, MLP, VALUE_HEADS, graph_outputs, graph_shape

_OUTPUT_GAIN = 0.01  # so that the first policy is nearly uniform


class Network(nn.Module):
    """Weights are float32, and `dtype` is what the layers compute in."""

    # Muon's steps have a spectral norm of 1, and so are smaller than Adam's at the same learning rate.
    muon_gain: ClassVar[float]

    actions: int
    width: int
    depth: int
    dtype: Any

    def dense(self, name: str, inputs: Array, outputs: int) -> Array:
        gain = _OUTPUT_GAIN if is_output_layer(name) else 1.0
        init = nn.initializers.variance_scaling(gain**2, "fan_in", "normal")
        return nn.Dense(outputs, name=name, dtype=self.dtype, kernel_init=init)(inputs)


class Mlp(Network):
    muon_gain = 10.0

    @nn.compact
    def __call__(self, observations: Array, detours: Array) -> tuple[Array, Array]:
        hidden = observations.reshape(len(observations), -1)
        for layer in range(self.depth):
            hidden = nn.relu(self.dense(f"hidden{layer}", hidden, self.width))
        logits = self.dense("move_output", hidden, self.actions)
        values = self.dense("value_output", hidden, len(VALUE_HEADS))
        return logits.astype(jnp.float32), values.astype(jnp.float32)

    @nn.nowrap
    def description(self) -> dict[str, Any]:
        layers = [*(f"hidden{layer}" for layer in range(self.depth)), "move_output"]
        return {"policy": MLP, "layers": layers, "activation": "relu"}

    @staticmethod
    def shape_of(arrays: Any) -> tuple[int, int]:
        """The width and the depth of stored weights."""
        return len(arrays["hidden0.bias"]), sum(key.startswith("hidden") and key.endswith(".bias") for key in arrays)


class Graph(Network):
    muon_gain = 2.0

    @nn.compact
    def __call__(self, observations: Array, detours: Array) -> tuple[Array, Array]:
        logits, values = graph_outputs(jnp, self.dense, observations, self.width, self.depth)
        return logits.astype(jnp.float32) + DETOUR_BIAS * detours, values.astype(jnp.float32)

    @nn.nowrap
    def description(self) -> dict[str, Any]:
        return {"policy": GRAPH}

    shape_of = staticmethod(graph_shape)


NETWORKS: dict[str, type[Mlp | Graph]] = {"mlp": Mlp, "graph": Graph}


def is_output_layer(name: str) -> bool:
    return name.endswith("_output")


def is_hidden_layer(name: str) -> bool:
    return not is_output_layer(name) and not name.endswith("_input")
