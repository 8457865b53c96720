"""The nightly pass: diary, learning, review and upkeep."""
