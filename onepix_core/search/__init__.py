"""Goal, budget, history and result of an attack."""
