"""Everything that trains with JAX: the learner `jax-ppo`."""
