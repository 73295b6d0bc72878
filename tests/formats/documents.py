"""Comparing a document that an earlier release saved with the same one saved again."""


def includes(new, old):
    """Whether the new JSON has all that the old had. It may have more keys."""
    if isinstance(old, dict):
        return all(includes(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(includes(*pair) for pair in zip(new, old, strict=True))
    return new == old
