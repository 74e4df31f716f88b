"""Strategies, one to a module. Each maps a batch of states to a batch of ranges."""
