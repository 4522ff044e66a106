"""A phrase as people write it, its place in a sentence, and the one way to find it there."""
