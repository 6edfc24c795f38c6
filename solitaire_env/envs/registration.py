"""The Gymnasium ids."""

import gymnasium

from solitaire_env.bisley.rules import BISLEY
from solitaire_env.envs.options import ENV_VERSION
from solitaire_env.game.rules import VARIANTS


def env_id(variant: str) -> str:
    return f"{variant.title().replace('-', '')}-v{ENV_VERSION}"


def register_ids() -> None:
    for variant, rules in VARIANTS.items():
        gymnasium.register(
            env_id(variant),
            entry_point="solitaire_env:SolitaireEnv",
            vector_entry_point="solitaire_env:SolitaireVectorEnv",
            max_episode_steps=rules.step_limit,
            kwargs={"variant": variant},
            # The env makes both checks itself, and each wrapper would slow every step.
            order_enforce=False,
            disable_env_checker=True,
        )
    gymnasium.register(
        env_id("bisley"),
        entry_point="solitaire_env.envs.bisley:BisleyEnv",
        max_episode_steps=BISLEY.step_limit,
        order_enforce=False,
        disable_env_checker=True,
    )
