"""The JAX part of speed.py: our env by batch size, beside pgx's 2048."""

import functools
import statistics
import time

import jax
import jax.numpy as jnp
import pgx
import pgx.experimental

from solitaire_env.jax import GymnaxEnv, make
from solitaire_training.jax.trainer import find_device

CPU_SIZES = (64, 256, 1024, 4096)
ACCELERATOR_SIZES = (1024, 4096, 16384, 65536, 262144)
STEPS_IN_A_CALL = 32
GYMNAX_GAMES = 1024
WARMING_CALLS = 6  # so that the games are out of step with each other


def random_action(mask, key):
    counts = mask.cumsum(dtype=jnp.int16)
    chosen = (jax.random.uniform(key) * counts[-1]).astype(jnp.int16)
    return (counts <= chosen).sum()


def solitaire(variant):
    env = make(variant)
    return env.init, lambda state, action, key: env.reset_if_ended(env.step(state, action), key)


def pgx_2048():
    env = pgx.make("2048")
    return env.init, pgx.experimental.auto_reset(env.step, env.init)


def timed(init, step, size, clock, rounds, seconds):
    """The median of the steps a second, and the seconds that compiling took."""

    def one_game(state, key):
        action_key, step_key = jax.random.split(key)
        return step(state, random_action(state.legal_action_mask, action_key), step_key)

    def all_games(states, key):
        return jax.vmap(one_game)(states, jax.random.split(key, size)), None

    def play(states, key):
        """The states hold the observations and masks, so the compiler cannot leave those out."""
        key, steps_key = jax.random.split(key)
        return jax.lax.scan(all_games, states, jax.random.split(steps_key, STEPS_IN_A_CALL))[0], key

    key = jax.random.key(0)
    states = jax.jit(jax.vmap(init))(jax.random.split(key, size))
    started = clock()
    compiled = jax.jit(play).lower(states, key).compile()
    compile_seconds = clock() - started
    for _ in range(WARMING_CALLS):
        states, key = jax.block_until_ready(compiled(states, key))

    rates = []
    for _ in range(rounds):
        steps = 0
        started = clock()
        while clock() - started < seconds:
            states, key = jax.block_until_ready(compiled(states, key))
            steps += size * STEPS_IN_A_CALL
        rates.append(steps / (clock() - started))
    return statistics.median(rates), compile_seconds


def gymnax_rollout(keeps_info):
    """A compiled rollout that keeps each step's observation, reward and `done`, as a learner does."""
    env = GymnaxEnv(make("gargantua"))

    def one_step(state, key):
        action_key, step_key = jax.random.split(key)
        action = random_action(state.legal_action_mask, action_key)
        observation, state, reward, done, info = env.step(step_key, state, action)
        return state, (observation, reward, done, info if keeps_info else None)

    keys = jax.random.split(jax.random.key(0), (STEPS_IN_A_CALL, GYMNAX_GAMES))
    _, states = jax.jit(jax.vmap(env.reset))(keys[0])
    rollout = jax.jit(lambda states: jax.lax.scan(jax.vmap(one_step), states, keys)[1])
    return functools.partial(rollout, states)


def report_info_cost(clock, rounds):
    rollouts = [gymnax_rollout(keeps_info) for keeps_info in (False, True)]
    sizes = [sum(array.nbytes for array in jax.tree.leaves(rollout())) for rollout in rollouts]

    def seconds(rollout):
        started = clock()
        jax.block_until_ready(rollout())
        return clock() - started

    ratio = statistics.median(seconds(rollouts[1]) / seconds(rollouts[0]) for _ in range(rounds))
    without, kept = (size // (STEPS_IN_A_CALL * GYMNAX_GAMES) for size in sizes)
    print(f"GymnaxEnv, keeping info: {ratio:.2f} times the time, and {kept:,} bytes a step in place of {without:,}")


def report(device_name, sizes, rounds, seconds):
    device = find_device(device_name, threads=1)
    on_cpu = device.platform == "cpu"
    clock = time.process_time if on_cpu else time.perf_counter
    unit = "CPU-second" if on_cpu else "second"
    cases = {"Gargantua": solitaire("gargantua"), "Gilbert": solitaire("gilbert"), "pgx 2048": pgx_2048()}
    print(f"JAX {jax.__version__} on {device.device_kind}")
    with jax.default_device(device):
        for size in sizes or (CPU_SIZES if on_cpu else ACCELERATOR_SIZES):
            for name, (init, step) in cases.items():
                rate, compiling = timed(init, step, size, clock, rounds, seconds)
                print(f"{name} in JAX {size}: {rate:,.0f} steps per {unit}, compiled in {compiling:.1f} s", flush=True)
        report_info_cost(clock, rounds)
