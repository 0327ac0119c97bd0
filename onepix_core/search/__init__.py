"""What a search is made of: the threat, the goal, the objective that optimizers call, and its history."""
