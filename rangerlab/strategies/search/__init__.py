"""The UCB tree search under both `MCTS` and `SmartRanger`."""
