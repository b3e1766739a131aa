"""A correct JAX program."""

import jax
import numpy
from jax import numpy as jnp

jax.config.update("jax_platforms", "cuda")
jax.config.update("jax_default_matmul_precision", "highest")


def compare(name, actual, expected):
    numpy.testing.assert_allclose(numpy.asarray(actual), expected, rtol=1e-3, atol=1e-2, err_msg=name)
    print(name, "matches NumPy")


def loss(weights, inputs):
    return jnp.tanh(inputs @ weights).sum()


def add(total, row):
    return total + row, total + row


@jax.jit
def running_sums(rows):
    return jax.lax.scan(add, jnp.zeros_like(rows[0]), rows)[1]


@jax.jit
def half_product(left, right):
    return jnp.matmul(
        left.astype(jnp.bfloat16), right.astype(jnp.bfloat16), precision="default", preferred_element_type=jnp.float32
    )


left, right = numpy.random.default_rng(0).integers(-4, 5, (2, 128, 128)).astype(numpy.float32)
a, b = jnp.asarray(left), jnp.asarray(right)
compare("matmul", a @ b, left @ right)
compare("bfloat16", half_product(a, b), left @ right)
compare("grad", jax.jit(jax.grad(loss))(b / 64, a), left.T @ (1 - numpy.tanh(left @ right / 64) ** 2))
compare("scan", running_sums(a), left.cumsum(axis=0))
compare("fft", jnp.fft.fft(a), numpy.fft.fft(left))
