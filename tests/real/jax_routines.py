"""What XLA generates for a GPU."""

import jax
import numpy
from digest import show
from jax import lax
from jax import numpy as jnp

random = numpy.random.default_rng(0)


def whole(*shape):
    return jnp.asarray(random.integers(-4, 5, shape).astype("float32"))


def attention(x):
    return jax.nn.softmax(x @ x.T / 64) @ x


def normalized(x):
    return (x - x.mean(1, keepdims=True)) * lax.rsqrt(x.var(1, keepdims=True) + 1e-5)


def recurrence(x):
    return lax.scan(lambda state, row: (jnp.tanh(state + row),) * 2, x[0], x)[1]


PLACES = random.integers(0, 67, 200)
ROUTINES = {
    "elementwise": lambda x: jax.nn.gelu(x) * jnp.exp(x / 4),
    "rows": lambda x: x.sum(1),
    "columns": lambda x: x.max(0),
    "everything": lambda x: (x * x).sum(),
    "argmax": lambda x: x.argmax(1),
    "transpose": lambda x: x.T + 1,
    "cumsum": lambda x: x.cumsum(1),
    "sort": jnp.sort,
    "argsort": lambda x: x.ravel().argsort(),
    "top k": lambda x: lax.top_k(x, 5)[0],
    "gather": lambda x: x[PLACES],
    "scatter": lambda x: x.at[PLACES].add(1),
    "pad": lambda x: jnp.pad(jnp.concatenate([x, x[::-1]]), 3),
    "window": lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (3, 3), (2, 2), "SAME"),
    "random": lambda x: jax.random.normal(jax.random.key(0), x.shape),
    "loop": lambda x: lax.while_loop(lambda y: y.max() < 100, lambda y: abs(y) * 2 + 1, x),
    "half product": lambda x: x.astype("bfloat16") @ x.T.astype("bfloat16"),
    "attention": attention,
    "its gradient": jax.grad(lambda x: attention(x).sum()),
    "normalized": normalized,
    "recurrence": jax.grad(lambda x: recurrence(x).sum()),
}

for shape in ((67, 131), (256, 1024)):
    for name, routine in ROUTINES.items():
        show(f"{name} {shape}", jax.jit(routine)(whole(*shape)))
