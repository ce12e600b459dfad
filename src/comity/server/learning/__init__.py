"""Learning from decisions: when to fit (`schedule`), how (`fitting`), and what goes live."""
