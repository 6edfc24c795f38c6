"""The learner `value`, which trains the planner's network. It needs no extra."""
