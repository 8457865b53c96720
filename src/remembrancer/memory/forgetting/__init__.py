"""What keeps a forgotten fact out of sight when it is said elsewhere or again."""
