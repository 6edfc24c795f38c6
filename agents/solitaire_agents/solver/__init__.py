"""The solver, which sees every card. Internal: call `solitaire_agents.solve`. docs/solver.md has the proofs."""
