"""The game itself: rules, states, dealing and the engine. It knows no strategy by name."""
