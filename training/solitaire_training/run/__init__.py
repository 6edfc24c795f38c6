"""The one loop that drives every learner, and the folder of a run. It imports no learner."""
