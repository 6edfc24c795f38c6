"""What release 0.3.0 added: runs of `jax-ppo`, an outside learner's run on a pool task, and three more games."""

import pickle
import shutil
from pathlib import Path

import gymnasium

from digests import digest, games_of, solitaire, steps_of
from solitaire_env import GameRecord

NEW_GAMES = {"batsford": "Batsford-v0", "moving-left": "MovingLeft-v0", "bisley": "Bisley-v0"}
POOL_BENCHMARK = "benchmark learner:learn --tasks gargantua/200-deals-10m --steps 100 --workers 1 --out pool-benchmark"
SMALL_JAX = "--learner jax-ppo --set evaluations=1 --set evaluation_deals=4 --set envs=32 --set rollout=8 --steps 512"


def first_steps(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=3)
    return steps_of(env, 300)


def store():
    solitaire(f"train gilbert {SMALL_JAX} --set width=8 --set depth=1 --out jax")
    solitaire(f"train gilbert {SMALL_JAX} --set network=graph --set width=4 --set depth=1 --out graph")
    solitaire(f"{POOL_BENCHMARK} --seeds 1")
    for leftover in (*Path().glob("*/tensorboard"), *Path().glob("pool-benchmark/*/*/*/.counts")):
        shutil.rmtree(leftover)
    for leftover in (*Path().glob("pool-benchmark/*.p??"), *Path().rglob(".lock")):
        leftover.unlink()
    envs = []
    for variant, env_id in NEW_GAMES.items():
        solitaire(f"compare {variant} --agents greedy --deals 1 --workers 1 --records records")
        envs.append(gymnasium.make(env_id))
        envs[-1].reset(seed=1)
    Path("new-games.pickle").write_bytes(pickle.dumps(envs))


def end_of_record(variant):
    return digest(GameRecord.load(f"records/{variant}-greedy-0.json").end().layout())


PLAY = {f"{env_id} episodes": lambda env_id=env_id: first_steps(env_id) for env_id in NEW_GAMES.values()}
STORED = {
    "jax-ppo's mlp plays": lambda: games_of("jax", "gilbert"),
    "jax-ppo's graph plays": lambda: games_of("graph", "gilbert"),
    "a record of Batsford": lambda: end_of_record("batsford"),
    "a record of Moving Left": lambda: end_of_record("moving-left"),
    "pickled envs of the new games": lambda: [
        steps_of(env, 100) for env in pickle.loads(Path("new-games.pickle").read_bytes())
    ],
}
