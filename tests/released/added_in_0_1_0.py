"""What 0.1.0 brought: envs, one-look agents, training runs, records and reports."""

import itertools
import pickle
import shutil
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

from digests import batch_steps_of, digest, games_of, pick, solitaire, steps_of
from solitaire_agents import load
from solitaire_env import Game, GameRecord, Move, RecordGames, Rules
from solitaire_env.wrappers import MaskInObservation

# The release's own list, which later variants do not join.
IDS = {
    "gargantua": "Gargantua",
    "gilbert": "Gilbert",
    "klondike": "Klondike",
    "klondike-draw1": "KlondikeDraw1",
    "double-klondike": "DoubleKlondike",
    "pantagruel": "Pantagruel",
    "harp": "Harp",
    "steps": "Steps",
}
OPTIONS = {
    "moves": ("useful", "all"),
    "observation": ("compact", "full", "open"),
    "reward": ("progress", "win"),
    "stock": ("draw", "direct"),
}
SMALL_RUN = "--steps 512 --set envs=8 --set rollout=16 --set batch_size=64 --set evaluation_deals=20"
EXPERIMENT = """version = 1
games = ["gilbert"]
seeds = [0]
test_deals = 5
[learners.ppo-scorer]
steps = 32
envs = 2
rollout = 16
batch_size = 32
evaluations = 1
evaluation_deals = 5
"""
REPORTS = {
    "comparison.json": "compare gilbert --agents greedy --deals 2 --json {}/comparison.json",
    "study.json": "study gilbert --deals 5 --workers 1 --out {}",
    "results.json": "experiment experiment.toml --workers 1 --out {}",
}


def episodes(name):
    """A digest for each combination of options."""
    digests = {}
    for values in itertools.product(*OPTIONS.values()):
        if "direct" not in values or gymnasium.make(f"{name}-v0").unwrapped.rules.passes is None:
            env = gymnasium.make(f"{name}-v0", max_episode_steps=150, **dict(zip(OPTIONS, values, strict=True)))
            env.reset(seed=7)
            digests[" ".join(values)] = steps_of(env, 200)
    return digests


def moves_of(name, variant):
    agent, game, moves = load(name, variant, seed=3), Game(variant, 4), []
    while len(moves) < 300 and game.idle_redeals < 3 and (move := agent.choose(game)):
        game.play(move)
        moves.append(str(move))
    return digest(moves)


def agents(variant):
    names = ("random-all", "random", "greedy", "heuristic", "ppo")
    return {name: [games_of(name, variant), moves_of(name, variant)] for name in names}


def features(variant):
    """Every input of the move scorer, in positions from all stages of some games."""
    import torch

    from solitaire_training.sb3 import MoveScorerPolicy

    env, rows = gymnasium.make("Gilbert-v0", variant=variant, observation="full"), []
    env.reset(seed=1)
    for step in range(400):
        observation, _, terminated, _, _ = env.step(pick(env.unwrapped.action_masks(), step))
        rows.append(env.reset()[0] if terminated else observation)
    policy = MoveScorerPolicy(env.observation_space, env.action_space, lambda _: 0.0, variant=variant)
    return [digest(tensor.numpy()) for tensor in policy._describe(torch.from_numpy(np.array(rows)))]


def pickled_envs():
    kept = pickle.loads(Path("envs.pickle").read_bytes())
    return {name: (batch_steps_of(env) if "batch" in name else steps_of(env, 300)) for name, env in kept.items()}


def pickled_values():
    game, move, rules, record = pickle.loads(Path("values.pickle").read_bytes())
    return [game.layout(), str(move), rules.name, record.end().layout()]


def sb3_zip():
    from sb3_contrib import MaskablePPO

    return games_of(MaskablePPO.load("scorer.zip"), "gilbert", observation="full", stock="direct")


def data_set():
    import minari

    data = minari.MinariDataset(Path("minari/solitaire/kept-v0/data"))
    return [data.recover_environment().spec.id, digest(*(episode.observations for episode in data))]


PLAY = {
    **{f"episodes of {name}": partial(episodes, name) for name in IDS.values()},
    **{f"agents for {variant}": partial(agents, variant) for variant in IDS},
    **{f"features of {variant}": partial(features, variant) for variant in ("gargantua", "gilbert", "harp")},
}
STORED = {
    "policy": partial(games_of, "run", "gilbert"),
    "mlp policy": partial(games_of, "mlp", "klondike:columns=3"),
    "heuristic": partial(games_of, "heuristic.json", "gilbert"),
    "record": lambda: GameRecord.load("record.json").end().layout(),
    "pool": lambda: [gymnasium.make("Gilbert-v0", deals="pool.json").reset(seed=seed)[1]["deal"] for seed in range(5)],
    "pickled envs": pickled_envs,
    "pickled values": pickled_values,
    "SB3 zip": sb3_zip,
    "data set": data_set,
}


def store_by_command():
    Path("experiment.toml").write_text(EXPERIMENT)
    for words in (
        f"train gilbert --out run {SMALL_RUN} --set evaluations=2",
        f"train klondike:columns=3 --out mlp --learner ppo-mlp {SMALL_RUN}",
        "tune gilbert --out heuristic.json --generations 2 --games 20",
        "solve gilbert --deals 20000:20008 --nodes 20000 --pool pool.json --out verdicts.json --workers 1",
        "deal gilbert 23 --out deal.txt",
        "deal gilbert 23 --out deal.json --format json",
        f"dataset gilbert --agent ppo --deals 20000:20001 --id solitaire/kept-v0 --out {Path('minari').resolve()}",
    ):
        solitaire(words)
    solitaire("play gilbert --deal 23 --save record.json", "d3\nq\n")
    for name, words in REPORTS.items():
        solitaire(words.format("scratch"))
        Path("scratch", name).rename(name)
    for folder in ("scratch", "run/tensorboard", "mlp/tensorboard"):
        shutil.rmtree(folder)
    for path in (min(Path("run").glob("checkpoint-*")), *Path("mlp").glob("checkpoint-*"), *Path().glob("*/.lock")):
        path.unlink()


def store_objects():
    from sb3_contrib import MaskablePPO

    from solitaire_training.sb3 import MoveScorerPolicy, SolitaireVecEnv

    env = SolitaireVecEnv("gilbert", 4, observation="full", stock="direct")
    MaskablePPO(MoveScorerPolicy, env, n_steps=16, seed=0, policy_kwargs={"variant": "gilbert"}).save("scorer.zip")
    envs = {
        "plain": gymnasium.make("Gargantua-v0"),
        "options": gymnasium.make("Gilbert-v0", stock="direct", observation="open", deals=[20_001, 20_002]),
        "wrapped": MaskInObservation(RecordGames(gymnasium.make("Klondike-v0", reward="win"), "games"), "tianshou"),
        "batch": gymnasium.make_vec("Gilbert-v0", 3, moves="all", max_episode_steps=170),
        "same-step batch": gymnasium.make_vec("Harp-v0", 2, autoreset_mode="SameStep", deals=range(20_000, 20_009)),
        "SB3 batch": env,
    }
    for name, each in envs.items():
        if each is env:
            each.reset()
        else:
            each.reset(seed=2)
        if "batch" in name:
            batch_steps_of(each)
        else:
            steps_of(each, 5)
    Path("envs.pickle").write_bytes(pickle.dumps(envs))
    values = (Game("gilbert", 5), Move.parse("7H:w-t2"), Rules(draw=2), GameRecord.load("record.json"))
    Path("values.pickle").write_bytes(pickle.dumps(values))


def store():
    store_by_command()
    store_objects()
