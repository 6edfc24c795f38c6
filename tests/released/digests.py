"""Short digests of what envs and agents do."""

import hashlib
import subprocess
import sys

import numpy as np

from solitaire_training import evaluate


def as_bytes(part):
    if isinstance(part, np.ndarray):
        return np.rint(part.astype(np.float64) * 9973).astype(np.int64).tobytes()
    return repr(part).encode()


def digest(*parts):
    return hashlib.sha256(b"".join(map(as_bytes, parts))).hexdigest()[:16]


def pick(mask, step):
    offered = np.flatnonzero(mask)
    return offered[step * 31 % len(offered)] if len(offered) else 0


def pick_each(masks, step):
    return np.array([pick(mask, step) for mask in masks])


def steps_of(env, count):
    seen = []
    for step in range(count):
        observation, reward, terminated, truncated, info = env.step(pick(env.unwrapped.action_masks(), step))
        observation = observation["obs"] if isinstance(observation, dict) else observation
        seen += [observation, info["action_mask"], round(reward, 6), terminated, truncated, info["ending"]]
        if terminated or truncated:
            seen.append(env.reset()[1]["deal"])
    return digest(*seen)


def batch_steps_of(envs):
    seen = []
    for step in range(150):
        observations, rewards, *flags, _ = envs.step(pick_each(envs.action_masks(), step))
        seen += [observations, rewards, *flags]
    return digest(*seen)


def games_of(agent, variant, **options):
    return digest([tuple(game[:4]) for game in evaluate(agent, variant, 60, **options).games])


def solitaire(words, typed=None):
    subprocess.run([sys.executable, "-m", "solitaire_cli", *words.split()], input=typed, text=True, check=True)
