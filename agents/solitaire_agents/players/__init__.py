"""The compiled side of the agents. Internal: call `solitaire_agents.load`."""
