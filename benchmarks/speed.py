"""Steps a second with observation and mask: the compiled env beside OpenSpiel, and the JAX env beside pgx.

    pip install open-spiel pgx && python benchmarks/speed.py --plot docs/images/speed.png
    python benchmarks/speed.py --only jax --device cuda

Every figure includes starting new games, and choosing a random action from the mask unless the actions are recorded.
The compiled cases take turns in several rounds and each reports its median, so that a busy moment hits all alike.
"""

import argparse
import itertools
import random
import statistics
import time
from pathlib import Path

import gymnasium
import numpy as np
from matplotlib.figure import Figure

from sampling import choose
from solitaire_agents import load
from solitaire_env import GameBatch
from solitaire_training.evaluation.plots import COLOURS, save_figure, tidy_axes

GAMES = ("Gargantua", "Gilbert")
SIZES = (1, 4, 16, 64, 256, 1024, 4096, 16384, 65536)
OPEN_SPIEL = "OpenSpiel"
RECORDED_ENVS = 1024


def open_spiel_steps():
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("solitaire")
    observation = make_observation(game)
    state = game.new_initial_state()
    while True:
        for _ in range(500):
            while state.is_chance_node() or state.is_terminal():
                if state.is_terminal():
                    state = game.new_initial_state()
                actions = state.legal_actions()
                state.apply_action(actions[int(random.random() * len(actions))])
            observation.set_from(state, 0)
            state.legal_actions_mask()
            actions = state.legal_actions()
            state.apply_action(actions[int(random.random() * len(actions))])
        yield 500


def random_open_spiel_game(game):
    """Its actions, with those of chance, each with whether the player chose it."""
    state = game.new_initial_state()
    record = []
    while not state.is_terminal():
        action = random.choice(state.legal_actions())
        record.append((action, not state.is_chance_node()))
        state.apply_action(action)
    return record


def recorded_open_spiel_steps(games=200):
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("solitaire")
    observation = make_observation(game)
    records = [random_open_spiel_game(game) for _ in range(games)]
    for record in itertools.cycle(records):
        state = game.new_initial_state()
        steps = 0
        for action, is_players in record:
            if is_players:
                observation.set_from(state, 0)
                state.legal_actions_mask()
                steps += 1
            state.apply_action(action)
        yield steps


def single_steps(game):
    env = gymnasium.make(f"solitaire_env:{game}-v0")
    _, info = env.reset(seed=0)
    while True:
        for _ in range(500):
            actions = info["action_mask"].nonzero()[0]
            _, _, terminated, truncated, info = env.step(actions[int(random.random() * len(actions))])
            if terminated or truncated:
                _, info = env.reset()
        yield 500


def batch_steps(game, size, threads=1, clock=None, **options):
    """With `clock`, a list, it adds up the wall time inside `step` alone."""
    envs = gymnasium.make_vec(f"solitaire_env:{game}-v0", size, num_threads=threads, **options)
    _, info = envs.reset(seed=0)
    rng = np.random.default_rng(0)
    actions = np.zeros(size, np.int64)
    while True:
        choose(info["action_mask"], rng.random(size), actions)
        started = time.perf_counter()
        *_, info = envs.step(actions)
        if clock is not None:
            clock[0] += time.perf_counter() - started
        yield size


def recorded_steps(game, size, length=2000):
    """Random play, recorded once and then replayed from the same seed."""
    envs = gymnasium.make_vec(f"solitaire_env:{game}-v0", size)
    _, info = envs.reset(seed=0)
    rng = np.random.default_rng(0)
    record = np.zeros((length, size), np.int64)
    for actions in record:
        choose(info["action_mask"], rng.random(size), actions)
        *_, info = envs.step(actions)
    while True:
        envs.reset(seed=0)
        for actions in record:
            *_, info = envs.step(actions)  # a learner too holds a step's arrays during the next
            yield size


def writing_steps(game, size):
    """The ceiling: allocate a step's two large arrays and fill them with a constant."""
    env = gymnasium.make(f"solitaire_env:{game}-v0")
    observations_shape = (size, *env.observation_space.shape)
    masks_shape = (size, env.action_space.n)
    while True:
        outputs = [np.empty(observations_shape, np.float32), np.empty(masks_shape, np.int8)]
        for array in outputs:
            array.view(np.uint8).fill(1)
        yield size


def rate(steps, seconds, clock=time.process_time):
    count = 0
    started = clock()
    while clock() - started < seconds:
        count += sum(next(steps) for _ in range(4))
    return count / (clock() - started)


def warmed(steps, calls):
    """Play on until the games are out of step with each other, as they are in a long run."""
    for _ in range(calls):
        next(steps)
    return steps


def measure(rounds, seconds, sizes):
    cases = {OPEN_SPIEL: warmed(open_spiel_steps(), 2)}
    for game in GAMES:
        cases[game, "single"] = warmed(single_steps(game), 2)
        for size in sizes:
            cases[game, size] = warmed(batch_steps(game, size), 200)
            cases[game, size, "ceiling"] = warmed(writing_steps(game, size), 2)
    samples = rounds_of(cases, rounds, seconds)
    return {name: statistics.median(sample[name] for sample in samples) for name in cases}


def rounds_of(cases, rounds, seconds):
    """The rate of each case, in each round."""
    return [{name: rate(steps, seconds) for name, steps in cases.items()} for _ in range(rounds)]


def median_ratio(samples, name, other):
    return statistics.median(sample[name] / sample[other] for sample in samples)


def mid_game(size):
    """Gargantua positions from 10 to 150 moves into `greedy`'s games."""
    games = GameBatch("gargantua", range(20_000, 20_000 + size))
    greedy = load("greedy", "gargantua")
    rng = np.random.default_rng(0)
    stops = rng.integers(10, 150, size)
    for move in range(stops.max()):
        rows = np.flatnonzero(stops > move)
        stepped = games[rows]
        stepped.step(greedy.act(stepped))
        games[rows[~stepped.ended]] = stepped[~stepped.ended]
    return games


def repeated(work):
    """`work` returns something with a row for each game or child that it made."""
    while True:
        yield len(work())


def batch_shares(rounds, seconds, size=1024):
    """Each operation of a `GameBatch`, as a share of the vector env's steps a second in the same round."""
    games = mid_game(size)
    ppo = load("ppo", "gargantua")
    rows = np.random.default_rng(0).integers(size, size=size)
    works = {
        "gathering rows": lambda: games[rows],
        "afterstates, for each child": lambda: games.afterstates().parents,
        "resample": lambda: games.resample(1),
        "keys": games.keys,
        "ppo.act": lambda: ppo.act(games),
    }
    cases = {name: warmed(repeated(work), 2) for name, work in works.items()}
    env_steps = warmed(batch_steps("Gargantua", size), 200)
    card_steps = batch_steps("Gargantua", size, observation="cards", actions="cards")
    cases["a step with card rows and card actions"] = warmed(card_steps, 200)
    rates = {name: [] for name in cases}
    shares = {name: [] for name in cases}
    for _ in range(rounds):
        env_rate = rate(env_steps, seconds)
        for name, case in cases.items():
            rates[name].append(rate(case, seconds))
            shares[name].append(rates[name][-1] / env_rate)
    return {name: (statistics.median(rates[name]), statistics.median(shares[name])) for name in cases}


def stepping_rates(game, size, threads, seconds):
    """Steps for each second of wall time inside `step`, measured again and again."""
    clock = [0.0]
    steps = warmed(batch_steps(game, size, threads, clock), 100)
    while True:
        yield rate(steps, seconds, lambda: clock[0])


def thread_gain(game, size, rounds, seconds):
    one_thread = stepping_rates(game, size, 1, seconds)
    two_threads = stepping_rates(game, size, 2, seconds)
    return statistics.median(next(two_threads) / next(one_thread) for _ in range(rounds))


def plot(path, rates, sizes):
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    for game, colour in zip(GAMES, COLOURS, strict=False):
        axes.plot(sizes, [rates[game, size] for size in sizes], "o-", color=colour, label=f"{game}, make_vec")
        axes.plot([1], [rates[game, "single"]], "s", color=colour, mfc="none", label=f"{game}, make")
        ceiling = [rates[game, size, "ceiling"] for size in sizes]
        axes.plot(sizes, ceiling, ":", color=colour, label=f"{game}, only writing the arrays")
    axes.axhline(rates[OPEN_SPIEL], color="#444444", linestyle="--", label="OpenSpiel solitaire")
    axes.set(xscale="log", yscale="log", xlabel="envs in the batch", ylabel="steps per CPU-second")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.tick_params(axis="x", which="minor", bottom=False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.1), frameon=False, ncols=2, fontsize=8.5)
    tidy_axes(axes, "y")
    save_figure(figure, path)


def report_recorded(rounds, seconds):
    """OpenSpiel lists its legal actions once more to choose one, so recording speeds it up too. Both are shown."""
    cases = {"recorded": warmed(recorded_open_spiel_steps(), 2), "choosing": warmed(open_spiel_steps(), 2)}
    cases |= {game: warmed(recorded_steps(game, RECORDED_ENVS), 200) for game in GAMES}
    samples = rounds_of(cases, rounds, seconds)
    rates = {name: statistics.median(sample[name] for sample in samples) for name in cases}
    print(f"{OPEN_SPIEL}: {rates['recorded']:,.0f} with recorded actions, {rates['choosing']:,.0f} choosing its own")
    for game in GAMES:
        print(
            f"{game} {RECORDED_ENVS} with recorded actions: {rates[game]:,.0f}"
            f" = {median_ratio(samples, game, 'recorded'):.1f}x {OPEN_SPIEL} with recorded actions"
            f" = {median_ratio(samples, game, 'choosing'):.1f}x {OPEN_SPIEL} choosing its own"
        )


def report_costs(rounds, seconds, size=1024):
    """What the other observations and a reshuffle cost, in compact observations of the same games."""
    games = mid_game(size)
    works = {kind: GameBatch.of(games, observation=kind).observations for kind in ("compact", "full", "cards")}
    works["resample"] = lambda: games.resample(1)
    samples = rounds_of({name: warmed(repeated(work), 2) for name, work in works.items()}, rounds, seconds)
    for name in works:
        microseconds = 1e6 * size / statistics.median(sample[name] for sample in samples)
        cost = median_ratio(samples, "compact", name)
        print(f"GameBatch of {size:,}, {name}: {microseconds:,.0f} microseconds = {cost:.1f} compact observations")


def report_compiled(options):
    sizes = options.sizes or SIZES
    rates = measure(options.rounds, options.seconds, sizes)
    print(f"{OPEN_SPIEL}: {rates[OPEN_SPIEL]:,.0f} steps per CPU-second")
    for game in GAMES:
        for size in ("single", *sizes):
            ceiling = f", ceiling {rates[game, size, 'ceiling']:,.0f}" if size != "single" else ""
            print(f"{game} {size}: {rates[game, size]:,.0f} = {rates[game, size] / rates[OPEN_SPIEL]:.1f}x{ceiling}")
        gain = thread_gain(game, max(sizes), options.rounds, options.seconds)
        print(f"{game} {max(sizes)}: two threads step {gain:.2f}x as fast as one, by the wall clock")
    for name, (per_second, share) in batch_shares(options.rounds, options.seconds).items():
        print(f"GameBatch of 1,024, {name}: {per_second:,.0f} = {share:.2f} of the vector env's steps")
    report_recorded(options.rounds, options.seconds)
    report_costs(options.rounds, options.seconds)
    if options.plot:
        plot(options.plot, rates, sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=("compiled", "jax"))
    parser.add_argument("--device", default="cpu", help="for the JAX env")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.15, help="for each case in each round")
    parser.add_argument("--sizes", type=int, nargs="+")
    parser.add_argument("--plot", type=Path, help="of the compiled env")
    options = parser.parse_args()
    if options.only == "jax" and options.plot:
        parser.error("--plot draws the compiled env, which --only jax leaves out")
    if options.only == "compiled" and options.device != "cpu":
        parser.error("--device is for the JAX env, which --only compiled leaves out")

    if options.only != "jax":
        report_compiled(options)
    if options.only != "compiled":
        import jax_speed

        jax_speed.report(options.device, options.sizes, options.rounds, options.seconds)


if __name__ == "__main__":
    main()
