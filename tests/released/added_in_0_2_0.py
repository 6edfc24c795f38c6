"""What 0.2.0 brought: batches, card options, rules of thumb, value and card runs, followed games and the benchmark.

The shipped `planner` and `search` may grow stronger, so their games are not pinned.
"""

import pickle
import shutil
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np

import added_in_0_1_0
from digests import batch_steps_of, digest, games_of, pick_each, solitaire, steps_of
from solitaire_agents import Agent, Policy, forbid, load, prefer
from solitaire_env import VARIANTS, Game, GameBatch, Rules, observation_map
from solitaire_training.benchmark.tasks import TASKS

IDS = added_in_0_1_0.IDS  # it added no variant
RULE_FIELDS = ("decks", "columns", "draw", "passes", "fill", "two_way", "name", "step_limit")
TASK_NAMES = [
    f"{game}/{kind}" for game in ("gargantua", "gilbert") for kind in ("cards", "default", "sparse", "all-moves")
]
CARDS = {"observation": "cards", "actions": "cards"}
NEW_OPTIONS = {
    "card rows": {"observation": "cards"},
    "card actions": {"actions": "cards", "moves": "all"},
    "both, skipping": {**CARDS, "forced_moves": "skip", "info": "numeric"},
    "skipping": {"forced_moves": "skip", "reward": "win"},
}
RULES_OF_THUMB = {
    "text": "to_foundation and ahead > 1",
    "with draws": "turns_card and draws == 0",
    "ranks": "to_card and rank in (7, 8, queen)",
    "function": lambda move: move.from_waste & (move.rank < 9),
}
LEARNER = """def last_action(observation, mask):
    return mask.nonzero()[0][-1]


def learn(task, report):
    task.make_vec(2).reset(seed=task.seed)
    report(task.steps // 2, last_action)
    return last_action
"""
BENCHMARK = "benchmark learner:learn --tasks gilbert/default --steps 100 --workers 1 --out benchmark"
EXPERIMENT = "experiment experiment.toml --workers 1 --out experiment"
FOLLOWED_ENTRIES = "6s 2h 7c ah 8s 2s 3s\nah up\nqs\n2h 7\nks\nd\njc\nq\n"  # Gilbert 17; two drawn cards go unnamed


def has_unlimited_passes(variant):
    return VARIANTS[variant].passes is None


def episodes(variant):
    choices = dict(NEW_OPTIONS)
    if has_unlimited_passes(variant):
        choices["direct"] = {**CARDS, "stock": "direct", "forced_moves": "skip"}
    digests = {}
    for name, options in choices.items():
        env = gymnasium.make(f"{IDS[variant]}-v0", max_episode_steps=150, **options)
        env.reset(seed=7)
        digests[name] = steps_of(env, 200)
    return digests


def observation_parts(variant):
    digests = {}
    for level in ("compact", "full", "open", "cards"):
        parts = observation_map(variant, level).items()
        digests[level] = digest([(name, part.slice, part.shape, part.features) for name, part in parts])
    return digests


def readings_of(games):
    """All that a batch tells, after some more steps."""
    rewards = [games.step(pick_each(games.masks(), step)) for step in range(40)]
    reshuffled = games.resample(3)
    return {
        "steps": digest(*rewards, games.masks(), games.observations(), games.observations("open")),
        "counts": digest(games.won, games.ended, games.endings.tolist(), games.foundation_cards, games.face_down_cards),
        "afterstates": digest(*games.afterstates()),
        "keys": digest(games.keys().tolist(), games[1].key()),
        "reshuffles": digest(reshuffled.observations("open")),
    }


def batches(variant):
    stock = "direct" if has_unlimited_passes(variant) else "draw"
    return {
        "default": readings_of(GameBatch(variant, range(8))),
        "cards": readings_of(GameBatch(variant, range(8), **CARDS, stock=stock, forced_moves="skip")),
    }


def batch_actions(variant):
    digests = {}
    for name in ("random", "greedy", "heuristic", "ppo"):
        agent = load(name, variant, seed=3)
        games = GameBatch(variant, range(16), **agent.options)
        chosen = []
        for _ in range(30):
            chosen.append(agent.act(games))
            games.step(chosen[-1])
        agent.play(games)
        digests[name] = digest(*chosen, games.foundation_cards, games.endings.tolist())
    return digests


def following(adverb, variant):
    digests = {}
    for name in ("greedy", "heuristic", "ppo"):
        for kind, rule in RULES_OF_THUMB.items():
            digests[f"{name}, {kind}"] = games_of(adverb(load(name, variant), rule), variant)
    return digests


class MostReward(Agent):
    def scores(self, games):
        after = games.afterstates()
        scores = np.full(games.masks().shape, -np.inf)
        scores[after.parents, after.actions] = after.rewards
        return scores


def own_agents():
    subclass = MostReward("most reward", "gilbert", stock="direct")
    agents = {
        "subclass": subclass,
        "subclass with a rule": forbid(subclass, "to_down"),
        "function": Policy(lambda _, mask: mask.nonzero()[0][-1], **CARDS),
        "batched function": Policy(lambda _, masks: masks.argmax(1), batched=True, stock="direct"),
    }
    return {name: games_of(agent, "gilbert") for name, agent in agents.items()}


def rules():
    return {variant: [getattr(VARIANTS[variant], field) for field in RULE_FIELDS] for variant in IDS}


def tasks():
    return {name: [TASKS[name].variant, TASKS[name].options, TASKS[name].steps] for name in TASK_NAMES}


def stored_values():
    return load("value", "gilbert", budget=1).values(GameBatch("gilbert", range(10))).tolist()


def cards_zip():
    from sb3_contrib import MaskablePPO

    return games_of(MaskablePPO.load("cards.zip"), "gilbert", **CARDS, stock="direct")


def pickled_batches():
    kept = pickle.loads(Path("batches.pickle").read_bytes())
    game = kept["game of a batch"]
    return {
        "batch": readings_of(kept["batch"]),
        "batch with own rules": readings_of(kept["batch with own rules"]),
        "game of a batch": [digest(game.layout()), game.deal, [game.action(move) for move in game.legal_moves()]],
        "card env": steps_of(kept["card env"], 100),
        "card envs": batch_steps_of(kept["card envs"]),
    }


PLAY = {
    "rules": rules,
    "tasks": tasks,
    "own agents": own_agents,
    **{f"new options in {variant}": partial(episodes, variant) for variant in IDS},
    **{f"observation parts of {variant}": partial(observation_parts, variant) for variant in IDS},
    **{f"batches of {variant}": partial(batches, variant) for variant in IDS},
    **{f"batch actions in {variant}": partial(batch_actions, variant) for variant in ("gargantua", "gilbert")},
    **{f"forbid in {variant}": partial(following, forbid, variant) for variant in ("gargantua", "gilbert")},
    # Where passes are limited, `prefer` is free to change.
    **{f"prefer in {variant}": partial(following, prefer, variant) for variant in ("gilbert", "klondike")},
}
STORED = {
    "value network": stored_values,
    "card policy": partial(games_of, "cards", "gilbert"),
    "card policy in another game": partial(games_of, "cards", "klondike"),
    "SB3 zip of a card policy": cards_zip,
    "pickled batches": pickled_batches,
}


def store_by_command():
    Path("learner.py").write_text(LEARNER)
    solitaire("train gilbert --out value --learner value --steps 100 --set evaluations=1 --set evaluation_deals=5")
    solitaire(f"train gilbert --out cards --learner ppo-cards {added_in_0_1_0.SMALL_RUN} --set evaluations=1")
    solitaire("follow gilbert --save followed.json", FOLLOWED_ENTRIES)
    solitaire(f"{BENCHMARK} --seeds 1")
    solitaire(EXPERIMENT)
    for run in (Path("value"), Path("cards"), *Path("experiment").glob("*/*/seed-0")):
        shutil.rmtree(run / "tensorboard", ignore_errors=True)
        min(run.glob("checkpoint-*")).unlink()
    for path in (*Path().rglob(".lock"), *Path().rglob("curves.png")):
        path.unlink()


def store_objects():
    from sb3_contrib import MaskablePPO

    from solitaire_training.sb3 import CardPolicy, SolitaireVecEnv

    MaskablePPO(CardPolicy, SolitaireVecEnv("gilbert", 2, **CARDS, stock="direct"), n_steps=32, seed=0).save(
        "cards.zip"
    )
    games = GameBatch("gargantua", range(4), actions="cards", forced_moves="skip", max_episode_steps=60)
    readings_of(games)
    own_rules = Rules(columns=6, draw=2, passes=3, fill="any")
    env = gymnasium.make("Steps-v0", **CARDS, info="numeric")
    envs = gymnasium.make_vec("Gilbert-v0", 2, **CARDS, stock="direct", forced_moves="skip")
    env.reset(seed=2)
    envs.reset(seed=2)
    kept = {
        "batch": games,
        "batch with own rules": GameBatch.of([Game(own_rules, 1), Game(own_rules, 2).resample(5)], moves="all"),
        "game of a batch": games[3],
        "card env": env,
        "card envs": envs,
    }
    Path("batches.pickle").write_bytes(pickle.dumps(kept))


def store():
    store_by_command()
    store_objects()
