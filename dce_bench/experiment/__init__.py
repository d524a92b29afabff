"""From a config to a result folder: planning, training, storing and scoring."""
