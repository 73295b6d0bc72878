"""Questions about a tree: explanations, rules, differences and importances."""
